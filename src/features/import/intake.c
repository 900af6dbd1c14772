#include "features/import/intake.h"

#include "features/import/intake_parts.h"
#include "model/merge.h"
#include "store/job_series.h"

#include <inttypes.h>
#include <string.h>

/* So many steps with no run wait for the batch's runs, each of which would else go through them all. */
#define MAX_EARLY_STEPS 32

void intake_init(struct intake *intake)
{
    intake->overlapped = g_hash_table_new(NULL, NULL);
    intake->vouching = vouching_new(intake->store);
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
    vouching_free(intake->vouching);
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
    intake->load = (struct load){ load };
    intake->stored_vague_ids = imports_vague_ids(intake->store);
    g_hash_table_remove_all(intake->overlapped);
    g_hash_table_remove_all(intake->repeats);
    vouching_begin_load(intake->vouching);
}

static void find_runs(struct intake *intake, const struct run *record)
{
    intake->has_found_all = !runs_find_near(intake->store, record, intake->found);
}

static const struct stored_run *found_at(const struct intake *intake, size_t place)
{
    return &g_array_index(intake->found, struct stored_run, place);
}

bool intake_has_same_id(const struct run *record, const struct stored_run *stored)
{
    return g_strcmp0(record->cluster, stored->run.cluster) == 0 && match_id(record, &stored->run);
}

char *intake_name_job(const struct run *record)
{
    return g_strdup_printf("%" PRId64 " %" PRId64 " %s", record->job, record->task,
                           record->cluster ? record->cluster : "");
}

static bool is_holder(const struct stored_run *stored)
{
    return stored->run.state == STATE_STEPS_ONLY;
}

static const struct stored_run *find_holder(const struct intake *intake, const struct run *record)
{
    for (size_t i = 0; i < intake->found->len; i++)
        if (is_holder(found_at(intake, i)) && intake_has_same_id(record, found_at(intake, i)))
            return found_at(intake, i);
    return NULL;
}

/* A run that is read again by a safer route is no different to those who use it. */
static bool differs_only_in_trust(const struct intake *intake, const struct stored_run *old,
                                  const struct run *run)
{
    struct stored_run as_trusted = *old;

    if (old->run.trust == run->trust && old->run.unvouched == run->unvouched)
        return false;
    as_trusted.run.trust = run->trust;
    as_trusted.run.unvouched = run->unvouched;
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
    run_add_up(run);
    stored_series_set_gpu_use(intake->store, run);
    if (old)
        outcome = runs_is_same(intake->store, old, run) ? OUTCOME_UNCHANGED : OUTCOME_UPDATED;
    if (outcome == OUTCOME_UPDATED && differs_only_in_trust(intake, old, run)) {
        runs_rewrite(intake->store, old, run);
        outcome = OUTCOME_UNCHANGED;
    }
    if (intake->books && outcome != OUTCOME_UNCHANGED && run->state != STATE_STEPS_ONLY)
        billing_update(intake->books, id, run, old ? BILL_CHANGED : BILL_NEW);
    if (outcome == OUTCOME_NEW)
        runs_add(intake->store, intake->load.id, run);
    else if (outcome == OUTCOME_UPDATED)
        runs_replace(intake->store, intake->load.id, old, run);
    if (old && old->load != intake->load.id &&
        g_hash_table_add(intake->overlapped, GSIZE_TO_POINTER(old->load)))
        imports_note_overlap(intake->store, old->load, intake->load.id);
    if (run->state != STATE_STEPS_ONLY)
        intake->mark(id, run, outcome, intake->mark_data);
    return outcome;
}

static void save_copy(struct intake *intake, const struct stored_run *old, struct run run, GArray *steps)
{
    intake_save(intake, old, &run, steps);
}

/* Whether the run has come from `sync`, or is otherwise all that the scheduler has on it. */
static bool is_complete(const struct intake *intake, const struct run *run)
{
    if (!run_has_ended(run))
        return false;
    /* A run from format 10 does not say where it came from. */
    if (!is_known(run->trust))
        return vouching_find(intake->vouching, run) == VOUCHER_SYNC;
    return run->trust == TRUST_COMPLETE;
}

/* Whether the record may be forged, while a safe export has already said how the stored run ended. */
static bool must_not_add(const struct intake *intake, const struct run *record, const struct run *stored)
{
    return record->trust == TRUST_FORGEABLE && !intake->is_forced && !intake->restores &&
           stored->trust == TRUST_SAFE && run_has_ended(stored) &&
           !(MAX(stored->unvouched, 0) & NUMBER_BIT(state));
}

/* Empties intake->steps, which are a forgeable record's, and notes if they had use that the run lacks. */
static void withhold_steps(struct intake *intake, const struct run *stored)
{
    for (size_t i = 0; i < intake->steps->len; i++) {
        const struct run *step = &g_array_index(intake->steps, struct run, i);
        if ((step->cpu > 0 && !is_known(stored->total_cpu)) ||
            (step->max_rss > 0 && !is_known(stored->total_peak)))
            intake->is_withheld = true;
    }
    g_array_set_size(intake->steps, 0);
}

static void remove_forgeable(GArray *steps)
{
    size_t kept = 0;

    for (size_t i = 0; i < steps->len; i++)
        if (g_array_index(steps, struct run, i).trust != TRUST_FORGEABLE)
            g_array_index(steps, struct run, kept++) = g_array_index(steps, struct run, i);
    g_array_set_size(steps, kept);
}

static void forget_forgeable_cpu(GArray *steps)
{
    for (size_t i = 0; i < steps->len; i++) {
        struct run *step = &g_array_index(steps, struct run, i);
        if (step->trust == TRUST_FORGEABLE)
            step->cpu = step->user_cpu = step->system_cpu = UNKNOWN;
    }
}

/* Where a safe source has listed a run's steps, a step that only a forgeable one has is not believed. */
static void drop_unvouched_steps(const struct intake *intake, const struct run *run, GArray *steps)
{
    g_autoptr(GHashTable) vouched = NULL;
    size_t forgeable = 0, kept = 0;

    for (size_t i = 0; i < steps->len; i++)
        forgeable += g_array_index(steps, struct run, i).trust == TRUST_FORGEABLE;
    if (forgeable == 0 || intake->is_forced)
        return;
    if (is_complete(intake, run)) {
        remove_forgeable(steps);
        return;
    }
    if (run->trust >= TRUST_SAFE && is_known(run->cpu) && !(MAX(run->unvouched, 0) & NUMBER_BIT(cpu)))
        forget_forgeable_cpu(steps);
    vouched = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < steps->len; i++) {
        const struct run *step = &g_array_index(steps, struct run, i);
        if (step->trust >= TRUST_SAFE && run_has_ended(step))
            g_hash_table_add(vouched, (char *)step->step);
    }
    /* A safe export made while the job ran has not listed them all. */
    if (g_hash_table_size(vouched) == 0 || run->trust < TRUST_SAFE ||
        (MAX(run->unvouched, 0) & NUMBER_BIT(state)))
        return;
    for (size_t i = 0; i < steps->len; i++) {
        const struct run *step = &g_array_index(steps, struct run, i);
        if (step->trust != TRUST_FORGEABLE || g_hash_table_contains(vouched, step->step))
            g_array_index(steps, struct run, kept++) = *step;
    }
    g_array_set_size(steps, kept);
}

/* Moves the steps that belong to the run from one array to the other. Returns false if there are none. */
static bool pending_steps(const struct run *run, GArray *from, GArray *to)
{
    size_t kept = 0, count = from->len;

    for (size_t i = 0; i < count; i++) {
        const struct run *step = &g_array_index(from, struct run, i);
        if (match_step(run, step))
            g_array_append_vals(to, step, 1);
        else
            g_array_index(from, struct run, kept++) = *step;
    }
    g_array_set_size(from, kept);
    return kept < count;
}

/* Gives the found runs those of the loose steps that are theirs. */
static void hand_out_steps(struct intake *intake, const struct run *record, GArray *loose)
{
    for (size_t i = 0; i < intake->found->len; i++) {
        const struct stored_run *stored = found_at(intake, i);
        if (is_holder(stored) || !intake_has_same_id(record, stored) ||
            !pending_steps(&stored->run, loose, g_array_set_size(intake->steps, 0)))
            continue;
        /* The record only carries the steps, which say for themselves where they came from. */
        if (must_not_add(intake, &record->steps[0], &stored->run))
            withhold_steps(intake, &stored->run);
        runs_unpack_steps(intake->store, stored, intake->steps);
        drop_unvouched_steps(intake, &stored->run, intake->steps);
        save_copy(intake, stored, stored->run, intake->steps);
    }
}

/* Among a great many runs, each step is offered only to those near it. What is left goes into `loose`. */
static void hand_out_singly(struct intake *intake, const struct run *record, GArray *loose)
{
    g_autoptr(GArray) one = g_array_new(FALSE, FALSE, sizeof(struct run));
    struct run single = *record;

    single.step_count = 1;
    for (single.steps = record->steps; single.steps < record->steps + record->step_count; single.steps++) {
        find_runs(intake, &single);
        hand_out_steps(intake, &single, g_array_append_vals(g_array_set_size(one, 0), single.steps, 1));
        g_array_append_vals(loose, one->data, one->len);
    }
}

static void take_loose_steps(struct intake *intake, const struct run *record)
{
    GArray *loose = g_array_set_size(intake->other_steps, 0);

    if (intake->has_found_all)
        hand_out_steps(intake, record, g_array_append_vals(loose, record->steps, record->step_count));
    else
        hand_out_singly(intake, record, loose);
    if (loose->len == 0)
        return;
    const struct stored_run *holder = find_holder(intake, record);
    if (holder)
        runs_unpack_steps(intake->store, holder, loose);
    save_copy(intake, holder, holder ? holder->run : *record, loose);
}

static void adopt_loose_steps(struct intake *intake, const struct run *run)
{
    const struct stored_run *holder = find_holder(intake, run);
    GArray *loose = g_array_set_size(intake->other_steps, 0);

    if (holder)
        runs_unpack_steps(intake->store, holder, loose);
    if (holder && pending_steps(run, loose, intake->steps))
        save_copy(intake, holder, holder->run, loose);
}

/* Returns how many there are. For a record that has its start, only the closest count. */
static size_t find_matches(const struct intake *intake, const struct run *record,
                           const struct stored_run **match)
{
    size_t count = 0;
    int greatest = 0;

    for (size_t i = 0; i < intake->found->len; i++) {
        const struct stored_run *stored = found_at(intake, i);
        if (is_holder(stored) || !intake_has_same_id(record, stored) || !match_attempt(record, &stored->run))
            continue;
        int strength = is_known(record->start) ? match_strength(record, &stored->run) : 0;
        if (strength < greatest)
            continue;
        count = strength > greatest ? 1 : count + 1;
        greatest = strength;
        *match = stored;
    }
    return count;
}

static bool find_near_duplicate_by_id(struct intake *intake, const struct run *record)
{
    size_t attempts = 0;

    for (size_t i = 0; i < intake->found->len; i++)
        attempts += !is_holder(found_at(intake, i)) && intake_has_same_id(record, found_at(intake, i));
    for (size_t i = 0; i < intake->found->len; i++) {
        const struct stored_run *stored = found_at(intake, i);
        if (is_holder(stored) || !match_id(record, &stored->run))
            continue;
        intake->near_duplicate = match_near_duplicate(record, &stored->run);
        intake->twin = &stored->run;
        /* One export does not hold a run twice, and a job that recurs on the hour has many attempts. */
        bool ends_together = intake->near_duplicate == NEAR_DUPLICATE_CLIPPED && is_known(record->end) &&
                             record->end == stored->run.end;
        bool is_excused = (stored->load == intake->load.id && !ends_together) ||
                          (intake->near_duplicate == NEAR_DUPLICATE_ZONE && attempts > 1);
        if (intake->near_duplicate != NEAR_DUPLICATE_NONE && !is_excused)
            return true;
    }
    return false;
}

static int64_t vague_id_of(const struct run *record)
{
    if (record->scheduler != SCHEDULER_SLURM)
        return 0;
    return record->id_form == ID_RAW_ONLY ? VAGUE_RAW_ONLY : lacks_raw_id(record) ? VAGUE_TASK_ONLY : 0;
}

static bool find_near_duplicate_by_time(struct intake *intake, const struct run *record)
{
    if (!vague_id_of(record) || !run_has_ended(record) ||
        !(intake->stored_vague_ids & ~(vague_id_of(record) | VAGUE_FORGEABLE)))
        return false;
    intake->near_duplicate = NEAR_DUPLICATE_RAW_ID;
    runs_find_by_end(intake->store, record, intake->found);
    for (size_t i = 0; i < intake->found->len; i++) {
        intake->twin = &found_at(intake, i)->run;
        if (match_but_for_id(record, intake->twin))
            return true;
    }
    find_runs(intake, record);
    return false;
}

/* Its cluster may have been renamed since the archive was made. */
static const struct run *as_renamed(const struct intake *intake, const struct run *record,
                                    struct run *renamed)
{
    const char *cluster = NULL;

    for (size_t i = 0; i < intake->found->len; i++) {
        const struct run *stored = &found_at(intake, i)->run;
        if (!match_id(record, stored) || !match_attempt(record, stored))
            continue;
        if (g_strcmp0(record->cluster, stored->cluster) == 0)
            return record;
        if ((is_known(stored->archived) || !intake->is_forced) &&
            match_near_duplicate(record, stored) == NEAR_DUPLICATE_CLUSTER)
            cluster = stored->cluster;
    }
    *renamed = *record;
    renamed->cluster = cluster;
    return cluster ? renamed : record;
}

static bool is_unvouched(struct intake *intake, const struct run *record)
{
    if (record->trust != TRUST_FORGEABLE || intake->is_forced || intake->restores || !run_has_usage(record) ||
        (run_time(record) == 0 && !run_is_part(record) && run_sum_with_steps(record, NUMBER_INDEX(cpu)) <= 0))
        return false;
    intake->voucher = vouching_find(intake->vouching, record);
    return intake->voucher != VOUCHER_NONE;
}

/* Joins the record to the stored run that it matches. */
static struct run join(struct intake *intake, const struct stored_run *match, const struct run *record)
{
    struct run run = match->run;

    if (record->trust == TRUST_FORGEABLE && is_complete(intake, &run)) {
        run.trust = TRUST_COMPLETE;
        intake->conflict = merge_run(&run, record);
        run.trust = match->run.trust;
        run.unvouched = is_known(run.trust) ? run.unvouched : UNKNOWN;
    } else if (must_not_add(intake, record, &run)) {
        struct run allowed = *record;
        intake->is_withheld = merge_withhold_additions(&allowed, &run);
        withhold_steps(intake, &run);
        intake->conflict = merge_run(&run, &allowed);
    } else {
        intake->conflict = merge_run(&run, record);
    }
    run.archived = intake->restores ? UNKNOWN : run.archived;
    intake->twin = &match->run;
    runs_unpack_steps(intake->store, match, intake->steps);
    return run;
}

/* The runs with the record's id have been found. */
static enum outcome take_run(struct intake *intake, const struct run *record)
{
    const struct stored_run *match = NULL;
    size_t matches = find_matches(intake, record, &match);

    if (matches > 1)
        return run_has_ended(record) ? OUTCOME_AMBIGUOUS : OUTCOME_IGNORED;
    if (!match && !intake->is_forced &&
        (find_near_duplicate_by_id(intake, record) || find_near_duplicate_by_time(intake, record)))
        return OUTCOME_NEAR_DUPLICATE;
    if (!match && is_unvouched(intake, record))
        return OUTCOME_UNVOUCHED;

    g_array_append_vals(g_array_set_size(intake->steps, 0), record->steps, record->step_count);
    struct run run = match ? join(intake, match, record) : *record;
    run.line = record->line;
    adopt_loose_steps(intake, &run);
    drop_unvouched_steps(intake, &run, intake->steps);
    intake->load.vague_ids |= vague_id_of(record) | (run.trust == TRUST_FORGEABLE ? VAGUE_FORGEABLE : 0);
    return intake_save(intake, match, &run, intake->steps);
}

static enum outcome take_any(struct intake *intake, const struct run *record)
{
    if (record->state != STATE_STEPS_ONLY)
        return take_run(intake, record);
    take_loose_steps(intake, record);
    return OUTCOME_IGNORED;
}

/* Settling first puts right the parts that format 10 stored as Slurm gave them, so that the record matches.
 */
static enum outcome take_among_parts(struct intake *intake, const struct run *record)
{
    struct run placed = *record;

    intake_correct_parts(intake, record);
    find_runs(intake, record);
    intake_settle_parts(intake, record);
    find_runs(intake, record);
    intake_place_part(intake, &placed);
    enum outcome outcome = take_any(intake, &placed);
    if (outcome > OUTCOME_IGNORED)
        return outcome;
    /* The search ends the life of the twin that a conflict is described with. */
    if (intake->conflict) {
        intake->kept_twin = *intake->twin;
        run_keep_texts(&intake->kept_twin, intake->twin_texts);
        intake->twin = &intake->kept_twin;
    }
    find_runs(intake, record);
    intake_settle_parts(intake, record);
    return outcome;
}

/*
 * With no times, two attempts that were requeued after equally long are alike in every column. So they are
 * numbered, up to the row of the job's last attempt; rows after that are from another export.
 */
static int64_t count_repeats(struct intake *intake, const struct run *record)
{
    if (record->state < STATE_REQUEUED && g_hash_table_size(intake->repeats) == 0)
        return UNKNOWN;
    g_autofree char *job = intake_name_job(record);
    if (record->state < STATE_REQUEUED) {
        g_hash_table_remove(intake->repeats, job);
        return UNKNOWN;
    }
    GHashTable *outcomes = g_hash_table_lookup(intake->repeats, job);
    if (!outcomes) {
        outcomes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_hash_table_insert(intake->repeats, g_steal_pointer(&job), outcomes);
    }
    char *outcome = g_strdup_printf("%" PRId64 " %" PRId64, record->state, record->elapsed);
    size_t earlier = GPOINTER_TO_SIZE(g_hash_table_lookup(outcomes, outcome));
    g_hash_table_insert(outcomes, outcome, GSIZE_TO_POINTER(earlier + 1));
    return earlier > 0 ? (int64_t)earlier : UNKNOWN;
}

static enum outcome take_record(struct intake *intake, const struct run *record)
{
    struct run changed;

    if (!run_has_times(record) && record->state != STATE_STEPS_ONLY) {
        changed = *record;
        changed.repeat = count_repeats(intake, record);
        record = &changed;
    }
    find_runs(intake, record);
    if (intake->restores && record->state != STATE_STEPS_ONLY)
        record = as_renamed(intake, record, &changed);
    return intake_meets_parts(intake, record) ? take_among_parts(intake, record) : take_any(intake, record);
}

enum outcome intake_record(struct intake *intake, const struct run *record)
{
    intake->conflict = NULL;
    intake->is_withheld = false;
    if (record->state != STATE_STEPS_ONLY || record->step_count <= MAX_EARLY_STEPS)
        return take_record(intake, record);
    g_ptr_array_add(intake->late_steps, (void *)record);
    return OUTCOME_IGNORED;
}

void intake_finish_batch(struct intake *intake)
{
    for (size_t i = 0; i < intake->late_steps->len; i++)
        take_record(intake, intake->late_steps->pdata[i]);
    g_ptr_array_set_size(intake->late_steps, 0);
    intake_settle_crowds(intake);
}
