#include "ops/intake.h"

#include "core/merge.h"
#include "store/histories.h"

#include <string.h>

void intake_init(struct intake *intake)
{
    intake->overlapped = g_hash_table_new(NULL, NULL);
    intake->found = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    intake->steps = g_array_new(FALSE, FALSE, sizeof(struct run));
    intake->other_steps = g_array_new(FALSE, FALSE, sizeof(struct run));
}

void intake_clear(struct intake *intake)
{
    g_hash_table_unref(intake->overlapped);
    g_array_unref(intake->found);
    g_array_unref(intake->steps);
    g_array_unref(intake->other_steps);
}

void intake_begin_load(struct intake *intake, int64_t load)
{
    intake->load = (struct load){ load };
    intake->stored_vague_ids = imports_vague_ids(intake->store);
    g_hash_table_remove_all(intake->overlapped);
}

static const struct stored_run *found_at(const struct intake *intake, size_t place)
{
    return &g_array_index(intake->found, struct stored_run, place);
}

static bool has_same_id(const struct run *record, const struct stored_run *stored)
{
    return g_strcmp0(record->cluster, stored->run.cluster) == 0 && match_id(record, &stored->run);
}

static bool is_holder(const struct stored_run *stored)
{
    return stored->run.state == STATE_STEPS_ONLY;
}

static const struct stored_run *find_holder(const struct intake *intake, const struct run *record)
{
    for (size_t i = 0; i < intake->found->len; i++)
        if (is_holder(found_at(intake, i)) && has_same_id(record, found_at(intake, i)))
            return found_at(intake, i);
    return NULL;
}

/* Saves `run`, with the steps given and those that `old` has, in the place of `old` if there is one. */
static enum outcome save(struct intake *intake, const struct stored_run *old, struct run *run, GArray *steps)
{
    enum outcome outcome = OUTCOME_NEW;
    int64_t id = old ? old->id : runs_last_id(intake->store) + 1;

    if (steps->len > 1)
        merge_steps(steps, run->state != STATE_STEPS_ONLY);
    run->steps = (struct run *)steps->data;
    run->step_count = steps->len;
    run_add_up(run);
    histories_set_gpu_use(intake->store, run);
    if (old)
        outcome = runs_is_same(intake->store, old, run) ? OUTCOME_UNCHANGED : OUTCOME_UPDATED;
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
        intake->mark(id, outcome, intake->mark_data);
    return outcome;
}

static void save_copy(struct intake *intake, const struct stored_run *old, struct run run, GArray *steps)
{
    save(intake, old, &run, steps);
}

/* Moves the steps that belong to the run from one array to the other. Returns false if there are none. */
static bool claim_steps(const struct run *run, GArray *from, GArray *to)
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

static void take_loose_steps(struct intake *intake, const struct run *record)
{
    const struct stored_run *holder = find_holder(intake, record);
    GArray *loose = g_array_set_size(intake->other_steps, 0);

    g_array_append_vals(loose, record->steps, record->step_count);
    for (size_t i = 0; i < intake->found->len; i++) {
        const struct stored_run *stored = found_at(intake, i);
        if (is_holder(stored) || !has_same_id(record, stored) ||
            !claim_steps(&stored->run, loose, g_array_set_size(intake->steps, 0)))
            continue;
        runs_unpack_steps(intake->store, stored, intake->steps);
        save_copy(intake, stored, stored->run, intake->steps);
    }
    if (loose->len == 0)
        return;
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
    if (holder && claim_steps(run, loose, intake->steps))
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
        if (is_holder(stored) || !has_same_id(record, stored) || !match_attempt(record, &stored->run))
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

static bool find_disguise_by_id(struct intake *intake, const struct run *record)
{
    size_t attempts = 0;

    for (size_t i = 0; i < intake->found->len; i++)
        attempts += !is_holder(found_at(intake, i)) && has_same_id(record, found_at(intake, i));
    for (size_t i = 0; i < intake->found->len; i++) {
        const struct stored_run *stored = found_at(intake, i);
        if (is_holder(stored) || !match_id(record, &stored->run))
            continue;
        intake->disguise = match_disguise(record, &stored->run);
        intake->twin = &stored->run;
        /* One export does not hold a run twice, and a job that recurs on the hour has many attempts. */
        bool ends_together =
            intake->disguise == DISGUISE_CLIPPED && is_known(record->end) && record->end == stored->run.end;
        bool is_excused = (stored->load == intake->load.id && !ends_together) ||
                          (intake->disguise == DISGUISE_ZONE && attempts > 1);
        if (intake->disguise != DISGUISE_NONE && !is_excused)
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

static bool find_disguise_by_time(struct intake *intake, const struct run *record)
{
    if (!vague_id_of(record) || !run_has_ended(record) || !(intake->stored_vague_ids & ~vague_id_of(record)))
        return false;
    intake->disguise = DISGUISE_RAW_ID;
    runs_find_by_end(intake->store, record, intake->found);
    for (size_t i = 0; i < intake->found->len; i++) {
        intake->twin = &found_at(intake, i)->run;
        if (match_but_for_id(record, intake->twin))
            return true;
    }
    runs_find_by_id(intake->store, record, intake->found);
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
            match_disguise(record, stored) == DISGUISE_CLUSTER)
            cluster = stored->cluster;
    }
    *renamed = *record;
    renamed->cluster = cluster;
    return cluster ? renamed : record;
}

enum outcome intake_record(struct intake *intake, const struct run *record)
{
    const struct stored_run *match = NULL;
    struct run renamed;

    intake->conflict = NULL;
    runs_find_by_id(intake->store, record, intake->found);
    if (record->state == STATE_STEPS_ONLY) {
        take_loose_steps(intake, record);
        return OUTCOME_IGNORED;
    }
    if (intake->restores)
        record = as_renamed(intake, record, &renamed);
    size_t matches = find_matches(intake, record, &match);
    if (matches > 1)
        return run_has_ended(record) ? OUTCOME_AMBIGUOUS : OUTCOME_IGNORED;
    if (!match && !intake->is_forced &&
        (find_disguise_by_id(intake, record) || find_disguise_by_time(intake, record)))
        return OUTCOME_DISGUISED;

    struct run run = match ? match->run : *record;
    g_array_append_vals(g_array_set_size(intake->steps, 0), record->steps, record->step_count);
    if (match) {
        intake->conflict = merge_run(&run, record);
        run.archived = intake->restores ? UNKNOWN : run.archived;
        intake->twin = &match->run;
        runs_unpack_steps(intake->store, match, intake->steps);
    }
    adopt_loose_steps(intake, &run);
    intake->load.vague_ids |= vague_id_of(record);
    return save(intake, match, &run, intake->steps);
}
