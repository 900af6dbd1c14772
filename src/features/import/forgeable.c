#include "features/import/forgeable.h"

#include "model/merge.h"

static const struct run *step_at(const GArray *steps, size_t index)
{
    return &g_array_index(steps, struct run, index);
}

/* Whether one of the run's fields has come only from a forgeable record. */
static bool has_forgeable_field(const struct run *run, fields_t field)
{
    return any_field(run->forgeable & field);
}

/* Whether the run has come from `sync`, or is otherwise all that the scheduler has on it. */
static bool is_complete(const struct intake *intake, const struct run *run)
{
    if (!run_has_ended(run))
        return false;
    /* A run from format 10 does not say where it came from. */
    if (!is_known(run->trust))
        return safe_times_source(intake->safe_times, run) == SAFE_SOURCE_SYNC;
    return run->trust == TRUST_COMPLETE;
}

static bool is_suspect(const struct intake *intake, const struct run *record)
{
    return record->trust == TRUST_FORGEABLE && !intake->is_forced && !intake->restores;
}

/* Whether the record may be forged, while a safe export has already said how the stored run ended. */
static bool must_not_add(const struct intake *intake, const struct run *record, const struct run *stored)
{
    return is_suspect(intake, record) && stored->trust == TRUST_SAFE && run_has_ended(stored) &&
           !has_forgeable_field(stored, NUMBER_BIT(state));
}

bool forgeable_is_unconfirmed(struct intake *intake, const struct run *record)
{
    if (!is_suspect(intake, record) || !run_has_usage(record))
        return false;
    if (run_time(record) == 0 && !run_is_part(record) && run_sum_with_steps(record, NUMBER_INDEX(cpu)) <= 0)
        return false;
    intake->safe_source = safe_times_source(intake->safe_times, record);
    return intake->safe_source != SAFE_SOURCE_NONE;
}

void forgeable_withhold_steps(struct intake *intake, const struct run *record, const struct run *stored)
{
    if (!must_not_add(intake, record, stored))
        return;
    /* The user is told only if the steps had usage that the run lacks. */
    for (size_t i = 0; i < intake->steps->len; i++) {
        const struct run *step = step_at(intake->steps, i);
        if ((step->cpu > 0 && !is_known(stored->total_cpu)) ||
            (step->max_rss > 0 && !is_known(stored->total_peak)))
            intake->is_withheld = true;
    }
    g_array_set_size(intake->steps, 0);
}

void forgeable_merge(struct intake *intake, struct run *run, const struct run *record)
{
    if (record->trust == TRUST_FORGEABLE && is_complete(intake, run)) {
        /* A run from format 10 is merged as the complete one that it is, but is not marked so. */
        const int64_t trust = run->trust;
        run->trust = TRUST_COMPLETE;
        intake->conflict = merge_run(run, record);
        run->trust = trust;
        if (!is_known(trust))
            run->forgeable = NO_FIELDS;
    } else if (must_not_add(intake, record, run)) {
        struct run allowed = *record;
        intake->is_withheld = merge_withhold_additions(&allowed, run);
        forgeable_withhold_steps(intake, record, run);
        intake->conflict = merge_run(run, &allowed);
    } else {
        intake->conflict = merge_run(run, record);
    }
}

static bool has_forgeable_step(const GArray *steps)
{
    for (size_t i = 0; i < steps->len; i++)
        if (step_at(steps, i)->trust == TRUST_FORGEABLE)
            return true;
    return false;
}

void forgeable_drop_steps(const struct intake *intake, const struct run *run, GArray *steps)
{
    if (intake->is_forced || !has_forgeable_step(steps))
        return;
    const bool run_is_complete = is_complete(intake, run);
    if (!run_is_complete && run->trust < TRUST_SAFE)
        return;
    g_autoptr(GHashTable) confirmed = g_hash_table_new(g_str_hash, g_str_equal);

    /* Of a complete run, no forgeable step stays. Of a safe one, those stay that a safe source has too. */
    if (!run_is_complete) {
        const bool has_safe_cpu = is_known(run->cpu) && !has_forgeable_field(run, NUMBER_BIT(cpu));
        for (size_t i = 0; i < steps->len; i++) {
            struct run *step = &g_array_index(steps, struct run, i);
            if (step->trust == TRUST_FORGEABLE && has_safe_cpu)
                step->cpu = step->user_cpu = step->system_cpu = UNKNOWN;
            if (step->trust >= TRUST_SAFE && run_has_ended(step))
                g_hash_table_add(confirmed, (char *)step->step);
        }
        /* A safe export that was made while the job ran has not listed all the steps. */
        if (g_hash_table_size(confirmed) == 0 || has_forgeable_field(run, NUMBER_BIT(state)))
            return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < steps->len; i++) {
        const struct run *step = step_at(steps, i);
        if (step->trust != TRUST_FORGEABLE || g_hash_table_contains(confirmed, step->step))
            g_array_index(steps, struct run, kept++) = *step;
    }
    g_array_set_size(steps, kept);
}
