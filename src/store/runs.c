#include "store/runs.h"

#include "codec/pack.h"
#include "codec/run_detail.h"
#include "codec/step_pack.h"
#include "db/attachment.h"
#include "db/sql.h"
#include "store/attempt_index.h"
#include "store/day_changes.h"
#include "store/profiles.h"
#include "store/run_rows.h"

#include <string.h>

/* What was found is kept until there is this much of it, since freeing it for each record would be slow. */
#define MAX_FOUND_BYTES ((size_t)(64 * KIB))

/* An id with so many runs is worth the index of attempts. */
#define MANY_ATTEMPTS 32

/* What this file keeps for one transaction. */
struct workspace {
    store_t *store;
    GString *detail, *steps;   /* room to pack one run in */
    GString *repacked;         /* and its stored steps */
    GArray *found;             /* the caller's, during a search */
    GStringChunk *found_bytes; /* what the runs that were found borrow from */
    size_t found_length;
    attempt_index_t *attempts; /* NULL until an id has many */
};

static void init_workspace(store_t *store, void *state)
{
    *(struct workspace *)state = (struct workspace){ .store = store,
                                                     .detail = g_string_new(NULL),
                                                     .steps = g_string_new(NULL),
                                                     .repacked = g_string_new(NULL),
                                                     .found_bytes = g_string_chunk_new(16 * KIB) };
}

static void clear_workspace(void *state)
{
    struct workspace *work = state;

    g_string_free(work->detail, TRUE);
    g_string_free(work->steps, TRUE);
    g_string_free(work->repacked, TRUE);
    g_string_chunk_free(work->found_bytes);
    g_clear_pointer(&work->attempts, attempt_index_free);
}

static struct workspace *workspace_of(store_t *store)
{
    static const struct attachment_type type = { .size = sizeof(struct workspace),
                                                 .init = init_workspace,
                                                 .clear = clear_workspace };

    return attachment_get(store, &type);
}

/* The run borrows the row's bytes. Returns false if those are damaged. */
static bool unpack_row(store_t *store, const struct run_row *row, struct stored_run *stored)
{
    const struct run *profile = profiles_get(store, row->profile);

    if (!profile)
        return false;
    stored->id = row->id;
    stored->load = row->load;
    stored->profile = row->profile;
    stored->packed_steps = row->steps.data;
    stored->packed_steps_length = row->steps.length;
    profile_begin_run(profile, &stored->run);
    if (run_detail_unpack(row->detail, row->job, row->until, &stored->run))
        return true;
    sql_note_damage(store);
    return false;
}

static struct bytes steps_of(const struct stored_run *stored)
{
    return (struct bytes){ stored->packed_steps, stored->packed_steps_length };
}

void runs_unpack_steps(store_t *store, const struct stored_run *stored, GArray *steps)
{
    struct byte_reader reader = { .rest = steps_of(stored) };
    const struct run *profile = profiles_get(store, stored->profile);

    while (profile && reader.rest.length > 0) {
        struct run step;
        profile_begin_run(profile, &step);
        step.job = stored->run.job;
        step.task = stored->run.task;
        step.id_form = stored->run.id_form;
        step.trust = stored->run.trust;
        bytes_read_step(&reader, &step, &stored->run);
        if (reader.is_damaged || !step.step) {
            sql_note_damage(store);
            return;
        }
        g_array_append_val(steps, step);
    }
}

/* Returns the data for collect(). */
static struct workspace *start_search(store_t *store, GArray *found)
{
    struct workspace *work = workspace_of(store);

    if (work->found_length >= MAX_FOUND_BYTES) {
        g_string_chunk_clear(work->found_bytes);
        work->found_length = 0;
    }
    found->len = 0;
    work->found = found;
    return work;
}

static void keep_bytes(struct workspace *work, struct bytes *bytes)
{
    if (bytes->length > 0)
        bytes->data = g_string_chunk_insert_len(work->found_bytes, bytes->data, (gssize)bytes->length);
    work->found_length += bytes->length;
}

static void collect(const struct run_row *row, void *data)
{
    struct workspace *work = data;
    struct run_row copy = *row;
    struct stored_run stored;

    keep_bytes(work, &copy.detail);
    keep_bytes(work, &copy.steps);
    if (unpack_row(work->store, &copy, &stored))
        g_array_append_val(work->found, stored);
}

static int compare_ids(const void *first, const void *second)
{
    const struct stored_run *a = first, *b = second;

    return compare_integers(a->id, b->id);
}

/* Leaves the runs in order of id, and each once. */
static void put_in_order(GArray *found)
{
    if (found->len < 2)
        return;
    g_array_sort(found, compare_ids);
    struct stored_run *runs = &g_array_index(found, struct stored_run, 0);
    guint kept = 1;
    for (guint i = 1; i < found->len; i++)
        if (runs[i].id != runs[kept - 1].id)
            runs[kept++] = runs[i];
    g_array_set_size(found, kept);
}

void runs_expect(store_t *store, const struct run *records, size_t count)
{
    run_rows_expect(store, records, count);
}

void runs_find_by_id(store_t *store, const struct run *record, GArray *found)
{
    run_rows_find_by_id(store, record, collect, start_search(store, found));
    put_in_order(found);
}

/* Returns false if the index does not cover the record's id. */
static bool find_in_index(attempt_index_t *attempts, const struct run *record, GArray *found)
{
    g_array_set_size(found, 0);
    if (!attempt_index_find(attempts, record, found))
        return false;
    put_in_order(found);
    return true;
}

bool runs_find_near(store_t *store, const struct run *record, GArray *found)
{
    struct workspace *work = workspace_of(store);

    if (work->attempts && find_in_index(work->attempts, record, found))
        return true;
    runs_find_by_id(store, record, found);
    if (found->len < MANY_ATTEMPTS)
        return false;
    if (!work->attempts)
        work->attempts = attempt_index_new();
    attempt_index_cover(work->attempts, record, found);
    return find_in_index(work->attempts, record, found);
}

void runs_find_by_end(store_t *store, const struct run *record, GArray *found)
{
    run_rows_find_by_end(store, run_span(record), collect, start_search(store, found));
    put_in_order(found);
}

bool runs_get(store_t *store, int64_t id, struct stored_run *stored)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    const struct id_range one = { .first = id, .last = id, .load = UNKNOWN };

    run_rows_read_range(store, one, collect, start_search(store, found));
    if (found->len > 0)
        *stored = g_array_index(found, struct stored_run, 0);
    return found->len > 0;
}

struct run_reader {
    store_t *store;
    run_visit_fn visit;
    void *data;
};

static void visit_row(const struct run_row *row, void *data)
{
    const struct run_reader *reader = data;
    struct stored_run stored;

    if (unpack_row(reader->store, row, &stored) && stored.run.state != STATE_STEPS_ONLY)
        reader->visit(&stored, reader->data);
}

void runs_read(store_t *store, const struct run_query *query, run_visit_fn visit, void *data)
{
    struct run_reader reader = { .store = store, .visit = visit, .data = data };

    run_rows_read(store, query, visit_row, &reader);
}

bool runs_exist(store_t *store, const bool *by_profile)
{
    return run_rows_exist(store, by_profile);
}

int64_t runs_last_id(store_t *store)
{
    return run_rows_last_id(store);
}

/* This and the next two leave the bytes in the workspace. */
static struct bytes pack_steps(struct workspace *work, const struct run *run)
{
    const fields_t unmarked = INHERITED_FIELDS | NUMBER_BIT(trust);

    work->steps->len = 0;
    for (size_t i = 0; i < run->step_count; i++) {
        struct run step = run->steps[i];
        step.weak &= ~unmarked;
        step.early &= ~unmarked;
        /* A step is as trusted as its run unless it says otherwise. */
        if (step.trust == run->trust)
            step.trust = UNKNOWN;
        /* It has its run's types of GPU too. */
        if (texts_are_same(step.gpu_types, run->gpu_types))
            step.gpu_types = NULL;
        /* No sum rests on a step's resources, so it saves room by not saying that it had none. */
        if (texts_are_same(step.resources, ""))
            step.resources = NULL;
        step_pack(work->steps, &step, run);
    }
    return bytes_of(work->steps);
}

/* Returns the stored run's steps, packed again to go with another version of the run. */
static struct bytes repack_steps(struct workspace *work, const struct stored_run *stored,
                                 const struct run *run)
{
    struct byte_reader reader = { .rest = steps_of(stored) };
    struct run step;

    g_string_truncate(work->repacked, 0);
    while (reader.rest.length > 0) {
        run_init(&step);
        bytes_read_step(&reader, &step, &stored->run);
        step_pack(work->repacked, &step, run);
    }
    if (reader.is_damaged)
        sql_note_damage(work->store);
    return bytes_of(work->repacked);
}

static struct run_row pack_row(struct workspace *work, int64_t load, const struct run *run,
                               struct bytes steps)
{
    struct run_row row = run_row_of(run);

    run_detail_pack(work->detail, run, row.until);
    row.load = load;
    row.profile = profiles_id_of(work->store, run);
    row.detail = bytes_of(work->detail);
    row.steps = steps;
    return row;
}

static void update_index(struct workspace *work, const struct run_row *row, const struct run *run)
{
    if (!work->attempts)
        return;
    attempt_index_remove(work->attempts, row->id);
    if (!attempt_index_covers(work->attempts, run))
        return;
    struct run_row copy = *row;
    struct stored_run stored;
    copy.detail = attempt_index_keep(work->attempts, row->detail);
    copy.steps = attempt_index_keep(work->attempts, row->steps);
    if (unpack_row(work->store, &copy, &stored))
        attempt_index_add(work->attempts, &stored);
}

void runs_add(store_t *store, int64_t load, const struct run *run)
{
    struct workspace *work = workspace_of(store);
    struct run_row row = pack_row(work, load, run, pack_steps(work, run));

    run_rows_add(store, &row);
    update_index(work, &row, run);
    day_changes_count_run(store, run, row.profile, 1);
}

bool runs_is_same(store_t *store, const struct stored_run *old, const struct run *run)
{
    struct workspace *work = workspace_of(store);

    if (!run_is_same(&old->run, run))
        return false;
    const struct bytes steps = pack_steps(work, run);
    const struct bytes stored = steps_are_long(steps_of(old)) ? repack_steps(work, old, run) : steps_of(old);
    return steps.length == stored.length &&
           (steps.length == 0 || memcmp(steps.data, stored.data, steps.length) == 0);
}

static void overwrite(store_t *store, const struct stored_run *old, int64_t load, const struct run *run,
                      struct bytes steps)
{
    struct workspace *work = workspace_of(store);
    struct run_row row = pack_row(work, load, run, steps);

    row.id = old->id;
    run_rows_change(store, (struct run_key){ old->run.job, old->run.task }, &row);
    update_index(work, &row, run);
    day_changes_count_run(store, &old->run, old->profile, -1);
    day_changes_count_run(store, run, row.profile, 1);
}

void runs_replace(store_t *store, int64_t load, const struct stored_run *old, const struct run *run)
{
    struct workspace *work = workspace_of(store);

    if (old->load != load) {
        g_string_truncate(work->detail, 0);
        pack_run(work->detail, &old->run, ~PROFILE_FIELDS);
        sql_run(store,
                "INSERT INTO replaced (by_load, id, load, profile, detail, steps)"
                " VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
                load, old->id, old->load, old->profile, bytes_of(work->detail), steps_of(old));
    }
    overwrite(store, old, load, run, pack_steps(work, run));
}

void runs_rewrite(store_t *store, const struct stored_run *old, const struct run *run)
{
    overwrite(store, old, old->load, run, repack_steps(workspace_of(store), old, run));
}

static struct run_row replaced_row(sql_t *row)
{
    return (struct run_row){ .id = sql_integer(row, 0),
                             .load = sql_integer(row, 1),
                             .profile = sql_integer(row, 2),
                             .detail = sql_bytes(row, 3),
                             .steps = sql_bytes(row, 4) };
}

struct revision {
    store_t *store;
    void (*revise)(struct run *run, void *data);
    void *data;
    GArray *found, *steps;
};

/* Fills in the row's run as it is and as it is to be. Both last until the next call. */
static bool revise_copy(const struct revision *revision, const struct run_row *row, struct stored_run *stored,
                        struct run *revised)
{
    collect(row, start_search(revision->store, revision->found));
    if (revision->found->len == 0)
        return false;
    *stored = g_array_index(revision->found, struct stored_run, 0);
    runs_unpack_steps(revision->store, stored, g_array_set_size(revision->steps, 0));
    *revised = stored->run;
    revised->steps = (struct run *)revision->steps->data;
    revised->step_count = revision->steps->len;
    revision->revise(revised, revision->data);
    return true;
}

static void revise_row(const struct run_row *row, void *data)
{
    const struct revision *revision = data;
    struct stored_run stored;
    struct run revised;

    if (revise_copy(revision, row, &stored, &revised))
        overwrite(revision->store, &stored, stored.load, &revised,
                  pack_steps(workspace_of(revision->store), &revised));
}

/* An earlier version of a run may have had no owner yet, so its present profile counts too. */
static void revise_replaced(const struct revision *revision, const bool *by_profile)
{
    store_t *store = revision->store;
    struct workspace *work = workspace_of(store);
    const struct bytes marks = { (const char *)by_profile, profiles_count(store) };
    sql_t *rows = sql_start(
        store,
        "SELECT id, load, profile, detail, steps, by_load FROM replaced WHERE is_marked($1, profile)"
        " OR EXISTS (SELECT 1 FROM runs WHERE runs.id = replaced.id AND is_marked($1, runs.profile))",
        marks);

    while (sql_row(store, rows)) {
        const struct run_row row = replaced_row(rows);
        struct stored_run stored;
        struct run revised;
        if (!revise_copy(revision, &row, &stored, &revised))
            continue;
        pack_run(g_string_truncate(work->detail, 0), &revised, ~PROFILE_FIELDS);
        sql_run(store, "UPDATE replaced SET detail = $3, steps = $4 WHERE by_load = $1 AND id = $2",
                sql_integer(rows, 5), row.id, bytes_of(work->detail), pack_steps(work, &revised));
    }
}

void runs_revise_texts(store_t *store, const bool *by_profile, void (*revise)(struct run *run, void *data),
                       void *data)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct run));
    struct revision revision = {
        .store = store, .revise = revise, .data = data, .found = found, .steps = steps
    };
    struct run_query query = run_query_all();

    if (!memchr(by_profile, true, profiles_count(store)))
        return;
    query.wanted = by_profile;
    query.is_listing = true;
    run_rows_write(store);
    revise_replaced(&revision, by_profile);
    run_rows_read(store, &query, revise_row, &revision);
}

void runs_remove(store_t *store, const struct stored_run *stored)
{
    struct workspace *work = workspace_of(store);

    day_changes_count_run(store, &stored->run, stored->profile, -1);
    if (work->attempts)
        attempt_index_remove(work->attempts, stored->id);
    run_rows_remove(store, (struct id_range){ .first = stored->id, .last = stored->id, .load = UNKNOWN });
}

static void put_back_replaced(store_t *store, int64_t load, struct reviser reviser)
{
    sql_t *rows = sql_start(
        store, "SELECT id, load, profile, detail, steps FROM replaced WHERE by_load = $1 ORDER BY id", load);

    while (sql_row(store, rows)) {
        const struct run_row row = replaced_row(rows);
        struct stored_run before, now;
        if (!unpack_row(store, &row, &before) || !runs_get(store, before.id, &now))
            continue;
        struct run run = before.run;
        /* What agents have found since is no import's doing. */
        run.gpu_use = now.run.gpu_use;
        run.gpu_sampled = now.run.gpu_sampled;
        reviser.revise(now.id, &now.run, &run, reviser.data);
        overwrite(store, &now, before.load, &run, repack_steps(workspace_of(store), &before, &run));
    }
    sql_run(store, "DELETE FROM replaced WHERE by_load = $1", load);
}

struct undo {
    store_t *store;
    struct reviser reviser;
};

static void uncount_row(const struct run_row *row, void *data)
{
    const struct undo *undo = data;
    struct stored_run stored;

    if (!unpack_row(undo->store, row, &stored))
        return;
    undo->reviser.revise(stored.id, &stored.run, NULL, undo->reviser.data);
    day_changes_count_run(undo->store, &stored.run, stored.profile, -1);
}

void runs_take_back(store_t *store, int64_t load, int64_t first_run, int64_t last_run, struct reviser reviser)
{
    const struct id_range added = { .first = first_run, .last = last_run, .load = load };
    struct undo undo = { .store = store, .reviser = reviser };
    struct workspace *work = workspace_of(store);

    put_back_replaced(store, load, reviser);
    run_rows_read_range(store, added, uncount_row, &undo);
    run_rows_remove(store, added);
    g_clear_pointer(&work->attempts, attempt_index_free);
}
