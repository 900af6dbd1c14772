#include "features/import/intake.h"

#include "features/import/forgeable.h"
#include "features/import/intake_names.h"
#include "features/import/intake_parts.h"
#include "features/import/intake_reruns.h"
#include "store/present_names.h"

#include <inttypes.h>

/*
 * A record with more loose steps than this is taken after the batch's runs. Otherwise each of those runs
 * would have to go through all the steps.
 */
#define MAX_EARLY_STEPS 32

static void find_runs(struct intake *intake, const struct run *record)
{
    intake->has_found_all = !runs_find_near(intake->store, record, intake->found);
}

/* Loose steps, which were read before their run, wait in a row of their own: the holder. */
static bool is_holder(const struct stored_run *stored)
{
    return stored->run.state == STATE_STEPS_ONLY;
}

static bool is_run_of_job(const struct run *record, const struct stored_run *stored)
{
    return !is_holder(stored) && intake_has_same_id(record, stored);
}

static const struct stored_run *find_holder(const struct intake *intake, const struct run *record)
{
    for (size_t i = 0; i < intake->found->len; i++)
        if (is_holder(intake_found(intake, i)) && intake_has_same_id(record, intake_found(intake, i)))
            return intake_found(intake, i);
    return NULL;
}

/* Moves the steps that belong to the run from one array to the other. Returns false if there are none. */
static bool move_own_steps(const struct run *run, GArray *from, GArray *to)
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
        const struct stored_run *stored = intake_found(intake, i);
        if (!is_run_of_job(record, stored))
            continue;
        g_array_set_size(intake->steps, 0);
        if (!move_own_steps(&stored->run, loose, intake->steps))
            continue;
        /* The record only carries the steps, which say for themselves where they came from. */
        forgeable_withhold_steps(intake, &record->steps[0], &stored->run);
        runs_unpack_steps(intake->store, stored, intake->steps);
        forgeable_drop_steps(intake, &stored->run, intake->steps);
        struct run run = stored->run;
        intake_save(intake, stored, &run, intake->steps);
    }
}

/* Among a great many runs, each step is offered only to those near it. What is left goes into `loose`. */
static void hand_out_singly(struct intake *intake, const struct run *record, GArray *loose)
{
    g_autoptr(GArray) one = g_array_new(FALSE, FALSE, sizeof(struct run));
    struct run single = *record;

    single.step_count = 1;
    for (size_t i = 0; i < record->step_count; i++) {
        single.steps = &record->steps[i];
        find_runs(intake, &single);
        g_array_set_size(one, 0);
        g_array_append_vals(one, single.steps, 1);
        hand_out_steps(intake, &single, one);
        g_array_append_vals(loose, one->data, one->len);
    }
}

/* Gives each of the record's steps to its run, and leaves the rest with the holder. */
static void take_loose_steps(struct intake *intake, const struct run *record)
{
    GArray *loose = g_array_set_size(intake->other_steps, 0);

    if (intake->has_found_all) {
        g_array_append_vals(loose, record->steps, record->step_count);
        hand_out_steps(intake, record, loose);
    } else {
        hand_out_singly(intake, record, loose);
    }
    if (loose->len == 0)
        return;
    const struct stored_run *holder = find_holder(intake, record);
    if (holder)
        runs_unpack_steps(intake->store, holder, loose);
    struct run new_holder = holder ? holder->run : *record;
    intake_save(intake, holder, &new_holder, loose);
}

/* Moves the run's own steps from the holder to intake->steps. */
static void adopt_loose_steps(struct intake *intake, const struct run *run)
{
    const struct stored_run *holder = find_holder(intake, run);

    if (!holder)
        return;
    GArray *loose = g_array_set_size(intake->other_steps, 0);
    runs_unpack_steps(intake->store, holder, loose);
    if (move_own_steps(run, loose, intake->steps)) {
        struct run new_holder = holder->run;
        intake_save(intake, holder, &new_holder, loose);
    }
}

/*
 * Returns the number of found runs that the record matches, and sets `match` to one of them. For a record
 * that has its start, only the closest matches count.
 */
static size_t find_matches(const struct intake *intake, const struct run *record,
                           const struct stored_run **match)
{
    size_t count = 0;
    int greatest = 0;

    for (size_t i = 0; i < intake->found->len; i++) {
        const struct stored_run *stored = intake_found(intake, i);
        if (!is_run_of_job(record, stored) || !match_attempt(record, &stored->run))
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
        if (is_run_of_job(record, intake_found(intake, i)))
            attempts++;
    for (size_t i = 0; i < intake->found->len; i++) {
        const struct stored_run *stored = intake_found(intake, i);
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

/* Returns the VAGUE_ bit for a Slurm record that has only one of an array task's two ids, else 0. */
static int64_t vague_id_of(const struct run *record)
{
    if (record->scheduler != SCHEDULER_SLURM)
        return 0;
    if (record->id_form == ID_RAW_ONLY)
        return VAGUE_RAW_ONLY;
    return lacks_raw_id(record) ? VAGUE_TASK_ONLY : 0;
}

/* If an earlier log had only the other of a task's two ids, the run can be found only by its times. */
static bool find_near_duplicate_by_time(struct intake *intake, const struct run *record)
{
    if (!vague_id_of(record) || !run_has_ended(record) ||
        !(intake->stored_vague_ids & ~(vague_id_of(record) | VAGUE_FORGEABLE)))
        return false;
    intake->near_duplicate = NEAR_DUPLICATE_RAW_ID;
    runs_find_by_end(intake->store, record, intake->found);
    for (size_t i = 0; i < intake->found->len; i++) {
        intake->twin = &intake_found(intake, i)->run;
        if (match_but_for_id(record, intake->twin))
            return true;
    }
    find_runs(intake, record);
    return false;
}

/* Returns an archive's record, or a copy in `renamed` if its cluster has since been renamed. */
static const struct run *as_renamed(const struct intake *intake, const struct run *record,
                                    struct run *renamed)
{
    const char *cluster = NULL;

    for (size_t i = 0; i < intake->found->len; i++) {
        const struct run *stored = &intake_found(intake, i)->run;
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

/* Takes the record of a run. The runs with its id must have been found. */
static enum outcome take_run(struct intake *intake, const struct run *record)
{
    const struct stored_run *match = NULL;
    size_t matches = find_matches(intake, record, &match);

    if (matches > 1)
        return run_has_ended(record) ? OUTCOME_AMBIGUOUS : OUTCOME_IGNORED;
    if (!match && !intake->is_forced &&
        (find_near_duplicate_by_id(intake, record) || find_near_duplicate_by_time(intake, record)))
        return OUTCOME_NEAR_DUPLICATE;
    if (!match && forgeable_is_unconfirmed(intake, record))
        return OUTCOME_UNCONFIRMED;

    g_array_set_size(intake->steps, 0);
    g_array_append_vals(intake->steps, record->steps, record->step_count);
    struct run run = match ? match->run : *record;
    if (match) {
        forgeable_merge(intake, &run, record);
        if (intake->restores)
            run.archived = UNKNOWN;
        else
            intake_rename_resources(&run, &match->run, record);
        intake->twin = &match->run;
        runs_unpack_steps(intake->store, match, intake->steps);
    }
    run.line = record->line;
    adopt_loose_steps(intake, &run);
    forgeable_drop_steps(intake, &run, intake->steps);
    intake->load.vague_ids |= vague_id_of(record);
    if (run.trust == TRUST_FORGEABLE)
        intake->load.vague_ids |= VAGUE_FORGEABLE;
    return intake_save(intake, match, &run, intake->steps);
}

static enum outcome take_any(struct intake *intake, const struct run *record)
{
    if (record->state != STATE_STEPS_ONLY)
        return take_run(intake, record);
    take_loose_steps(intake, record);
    return OUTCOME_IGNORED;
}

/* Format 10 stored parts as Slurm gave them. They are put right first, so that the record matches. */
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
    /* A conflict is described with the twin, which the next search would overwrite. */
    if (intake->conflict) {
        intake->kept_twin = *intake->twin;
        run_keep_texts(&intake->kept_twin, intake->twin_texts);
        intake->twin = &intake->kept_twin;
    }
    find_runs(intake, record);
    intake_settle_parts(intake, record);
    return outcome;
}

static enum outcome take_among_reruns(struct intake *intake, const struct run *record)
{
    struct run completed = *record;

    if (intake_date_reruns(intake, record))
        find_runs(intake, record);
    if (intake_end_earlier_attempts(intake, record))
        find_runs(intake, record);
    return intake_complete_rerun(intake, &completed) ? take_run(intake, &completed) : OUTCOME_IGNORED;
}

/*
 * With no times, two attempts that were requeued after equally long are alike in every column. So they are
 * numbered, up to the row of the job's last attempt; rows after that are from another export.
 */
static int64_t count_repeats(struct intake *intake, const struct run *record)
{
    if (record->state < STATE_REQUEUED && g_hash_table_size(intake->repeats) == 0)
        return UNKNOWN;
    g_autofree char *job = intake_job_key(record);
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

/*
 * Returns the record, or a copy in `renamed` with the present names of its user and project. A name that its
 * stored run has already is present, even if it was somebody else's when the run was submitted.
 */
static const struct run *with_present_names(const struct intake *intake, const struct run *record,
                                            struct run *renamed)
{
    static const size_t names[] = { TEXT_INDEX(user), TEXT_INDEX(account), TEXT_INDEX(project),
                                    TEXT_INDEX(wckey) };

    if (renames_last(intake->store) == 0 && !is_known(record->named_at))
        return record;
    *renamed = *record;
    present_names_of_run(intake->store, renamed);
    renamed->named_at = UNKNOWN;
    for (size_t i = 0; i < intake->found->len; i++) {
        const struct stored_run *stored = intake_found(intake, i);
        if (!is_run_of_job(record, stored) || !match_attempt(record, &stored->run))
            continue;
        for (size_t k = 0; k < G_N_ELEMENTS(names); k++)
            if (texts_are_same(record->texts[names[k]], stored->run.texts[names[k]]))
                renamed->texts[names[k]] = record->texts[names[k]];
        /* The record may not say whose it is. */
        const char *pseudonym = pseudonym_of_run(intake->store, &stored->run);
        if (pseudonym)
            hide_texts_of_run(renamed, pseudonym);
    }
    return renamed;
}

static enum outcome take_record(struct intake *intake, const struct run *record)
{
    struct run changed, renamed;

    if (!run_has_times(record) && record->state != STATE_STEPS_ONLY) {
        changed = *record;
        changed.repeat = count_repeats(intake, record);
        record = &changed;
    }
    find_runs(intake, record);
    record = with_present_names(intake, record, &renamed);
    if (intake->restores && record->state != STATE_STEPS_ONLY)
        record = as_renamed(intake, record, &changed);
    if (intake_meets_parts(intake, record))
        return take_among_parts(intake, record);
    if (intake_is_torque(record) && intake->found->len > 0)
        return take_among_reruns(intake, record);
    return take_any(intake, record);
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
    intake_settle_deferred_parts(intake);
}
