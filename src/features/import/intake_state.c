#include "features/import/intake_state.h"

#include "model/merge.h"
#include "store/job_series.h"
#include "store/present_names.h"

#include <inttypes.h>

void intake_init(struct intake *intake)
{
    intake->overlapped = g_hash_table_new(NULL, NULL);
    intake->safe_times = safe_times_new(intake->store);
    intake->repeats =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    intake->unsettled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    intake->late_steps = g_ptr_array_new();
    intake->twin_texts = g_string_chunk_new(KIB);
    intake->found = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    intake->steps = g_array_new(FALSE, FALSE, sizeof(struct run));
    intake->other_steps = g_array_new(FALSE, FALSE, sizeof(struct run));
}

void intake_clear(struct intake *intake)
{
    g_hash_table_unref(intake->overlapped);
    safe_times_free(intake->safe_times);
    g_hash_table_unref(intake->repeats);
    g_hash_table_unref(intake->unsettled);
    g_ptr_array_unref(intake->late_steps);
    g_string_chunk_free(intake->twin_texts);
    g_array_unref(intake->found);
    g_array_unref(intake->steps);
    g_array_unref(intake->other_steps);
}

void intake_begin_load(struct intake *intake, int64_t load)
{
    intake->load = (struct load){ .id = load };
    intake->stored_vague_ids = imports_vague_ids(intake->store);
    g_hash_table_remove_all(intake->overlapped);
    g_hash_table_remove_all(intake->repeats);
    safe_times_begin_load(intake->safe_times);
}

char *intake_job_key(const struct run *record)
{
    return g_strdup_printf("%" PRId64 " %" PRId64 " %s", record->job, record->task,
                           record->cluster ? record->cluster : "");
}

/* A run that is read again by a safer route is no different to those who use it. */
static bool differs_only_in_trust(const struct intake *intake, const struct stored_run *old,
                                  const struct run *run)
{
    struct stored_run as_trusted = *old;

    if (old->run.trust == run->trust && !any_field(old->run.forgeable ^ run->forgeable))
        return false;
    as_trusted.run.trust = run->trust;
    as_trusted.run.forgeable = run->forgeable;
    return runs_is_same(intake->store, &as_trusted, run);
}

enum outcome intake_save(struct intake *intake, const struct stored_run *old, struct run *run, GArray *steps)
{
    enum outcome outcome = OUTCOME_NEW;
    int64_t id = old ? old->id : runs_last_id(intake->store) + 1;

    if (steps->len > 1)
        merge_steps(steps, run->state != STATE_STEPS_ONLY);
    run->steps = (struct run *)steps->data;
    run->step_count = steps->len;
    /* Steps and earlier records may not have said whose they were. */
    const char *pseudonym = pseudonym_of_run(intake->store, run);
    if (pseudonym)
        hide_texts_of_run(run, pseudonym);
    run_add_up(run);
    stored_series_set_gpu_use(intake->store, run);
    if (old)
        outcome = runs_is_same(intake->store, old, run) ? OUTCOME_UNCHANGED : OUTCOME_UPDATED;
    const bool is_only_safer = outcome == OUTCOME_UPDATED && differs_only_in_trust(intake, old, run);
    if (outcome == OUTCOME_UPDATED)
        billing_keep_untyped(run, &old->run);
    if (is_only_safer) {
        runs_rewrite(intake->store, old, run);
        outcome = OUTCOME_UNCHANGED;
    }
    if (intake->books && outcome == OUTCOME_UPDATED)
        billing_follow_user(intake->books, id, &old->run, run->user);
    if (intake->books && outcome != OUTCOME_UNCHANGED && run->state != STATE_STEPS_ONLY)
        billing_update(intake->books, id, run, old ? BILL_CHANGED : BILL_NEW);
    if (intake->books && outcome == OUTCOME_UPDATED && billing_awaits_recharge(intake->books, run) &&
        !billing_awaits_recharge(intake->books, &old->run))
        intake->awaiting_recharge++;
    if (outcome == OUTCOME_NEW)
        runs_add(intake->store, intake->load.id, run);
    else if (outcome == OUTCOME_UPDATED)
        runs_replace(intake->store, intake->load.id, old, run);
    if (old && old->load != intake->load.id) {
        bool is_first_overlap = g_hash_table_add(intake->overlapped, GSIZE_TO_POINTER(old->load));
        if (is_first_overlap)
            imports_note_overlap(intake->store, old->load, intake->load.id);
    }
    if (run->state != STATE_STEPS_ONLY)
        intake->mark(id, run, outcome, intake->mark_data);
    return outcome;
}
