#include "store/runs.h"

#include "codec/pack.h"
#include "codec/run_detail.h"
#include "db/sql.h"
#include "store/attempt_index.h"
#include "store/days.h"
#include "store/profiles.h"
#include "store/run_rows.h"

#include <string.h>

/* What was found is kept until there is this much of it, since freeing it for each record would be slow. */
#define MAX_FOUND_BYTES ((size_t)(64 * KIB))

/* An id with so many runs is worth an index of its own. */
#define SMALLEST_CROWD 32

/* A step takes these from its run. */
#define INHERITED_FIELDS (PROFILE_FIELDS | NUMBER_BIT(job) | NUMBER_BIT(task) | NUMBER_BIT(id_form))

/* It borrows the row's bytes. */
static bool unpack_row(store_t *store, const struct run_row *row, struct stored_run *stored)
{
    const struct run *profile = profiles_get(store, row->profile);

    stored->id = row->id;
    stored->load = row->load;
    stored->profile = row->profile;
    stored->packed_steps = row->steps.data;
    stored->packed_steps_length = row->steps.length;
    if (profile)
        stored->run = *profile;
    if (profile && run_detail_unpack(row->detail, row->job, row->until, &stored->run))
        return true;
    sql_note_damage(store);
    return false;
}

static bool unpack_copy(store_t *store, struct run_row row, struct stored_run *stored)
{
    row.detail.data =
        g_string_chunk_insert_len(store->found_bytes, row.detail.data, (gssize)row.detail.length);
    if (row.steps.length > 0)
        row.steps.data =
            g_string_chunk_insert_len(store->found_bytes, row.steps.data, (gssize)row.steps.length);
    store->found_length += row.detail.length + row.steps.length;
    return unpack_row(store, &row, stored);
}

void runs_unpack_steps(store_t *store, const struct stored_run *stored, GArray *steps)
{
    struct bytes packed = { stored->packed_steps, stored->packed_steps_length };
    const struct run *profile = profiles_get(store, stored->profile);

    while (profile && packed.length > 0) {
        struct run step = *profile;
        step.job = stored->run.job;
        step.task = stored->run.task;
        step.id_form = stored->run.id_form;
        step.trust = stored->run.trust;
        if (!unpack_run(&packed, &step) || !step.step) {
            sql_note_damage(store);
            return;
        }
        g_array_append_val(steps, step);
    }
}

static void forget_found(store_t *store)
{
    if (store->found_length < MAX_FOUND_BYTES)
        return;
    g_string_chunk_clear(store->found_bytes);
    store->found_length = 0;
}

struct finding {
    store_t *store;
    GArray *found;
};

static void collect(const struct run_row *row, void *data)
{
    const struct finding *finding = data;
    struct stored_run stored;

    if (unpack_copy(finding->store, *row, &stored))
        g_array_append_val(finding->found, stored);
}

static int compare_ids(const void *first, const void *second)
{
    const struct stored_run *a = first, *b = second;

    return (a->id > b->id) - (a->id < b->id);
}

/* Leaves them in order of id, and each once. */
static void put_in_order(GArray *found)
{
    guint kept = 0;

    if (found->len < 2)
        return;
    g_array_sort(found, compare_ids);
    for (guint i = 1; i < found->len; i++)
        if (g_array_index(found, struct stored_run, i).id != g_array_index(found, struct stored_run, kept).id)
            g_array_index(found, struct stored_run, ++kept) = g_array_index(found, struct stored_run, i);
    g_array_set_size(found, kept + 1);
}

static struct finding start_finding(store_t *store, GArray *found)
{
    forget_found(store);
    found->len = 0;
    return (struct finding){ store, found };
}

void runs_find_by_id(store_t *store, const struct run *record, GArray *found)
{
    struct finding finding = start_finding(store, found);

    run_rows_find_by_id(store, record, collect, &finding);
    put_in_order(found);
}

bool runs_find_near(store_t *store, const struct run *record, GArray *found)
{
    if (store->crowds && run_crowds_find(store->crowds, record, g_array_set_size(found, 0))) {
        put_in_order(found);
        return true;
    }
    runs_find_by_id(store, record, found);
    if (found->len < SMALLEST_CROWD)
        return false;
    if (!store->crowds)
        store->crowds = run_crowds_new();
    run_crowds_gather(store->crowds, record, found);
    return runs_find_near(store, record, found);
}

void runs_find_by_end(store_t *store, const struct run *record, GArray *found)
{
    struct finding finding = start_finding(store, found);

    run_rows_find_by_end(store, run_span(record), collect, &finding);
    put_in_order(found);
}

bool runs_get(store_t *store, int64_t id, struct stored_run *stored)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    struct finding finding = start_finding(store, found);

    run_rows_read_range(store, (struct id_range){ id, id, UNKNOWN }, collect, &finding);
    if (found->len > 0)
        *stored = g_array_index(found, struct stored_run, 0);
    return found->len > 0;
}

static struct bytes steps_of(const struct stored_run *stored)
{
    return (struct bytes){ stored->packed_steps, stored->packed_steps_length };
}

/* These two leave the bytes in the store's scratch space. */
static struct bytes pack_steps(store_t *store, const struct run *run)
{
    store->packed_steps->len = 0;
    for (size_t i = 0; i < run->step_count; i++) {
        struct run step = run->steps[i];
        step.weak &= ~INHERITED_FIELDS;
        step.early &= ~INHERITED_FIELDS;
        /* A step is as trusted as its run unless it says otherwise. */
        if (step.trust == run->trust)
            step.trust = UNKNOWN;
        step.weak &= ~NUMBER_BIT(trust);
        step.early &= ~NUMBER_BIT(trust);
        pack_run(store->packed_steps, &step, ~INHERITED_FIELDS);
    }
    return bytes_of(store->packed_steps);
}

static struct run_row pack_row(store_t *store, int64_t load, const struct run *run, struct bytes steps)
{
    struct run_row row = run_row_of(run);

    run_detail_pack(store->packed, run, row.until);
    row.load = load;
    row.profile = profiles_id_of(store, run);
    row.detail = bytes_of(store->packed);
    row.steps = steps;
    return row;
}

static void tell_crowds(store_t *store, struct run_row row, const struct run *run)
{
    struct stored_run stored;

    if (!store->crowds)
        return;
    run_crowds_remove(store->crowds, row.id);
    if (!run_crowds_want(store->crowds, run))
        return;
    row.detail = run_crowds_keep(store->crowds, row.detail);
    row.steps = run_crowds_keep(store->crowds, row.steps);
    if (unpack_row(store, &row, &stored))
        run_crowds_add(store->crowds, &stored);
}

void runs_add(store_t *store, int64_t load, const struct run *run)
{
    struct run_row row = pack_row(store, load, run, pack_steps(store, run));

    run_rows_add(store, &row);
    tell_crowds(store, row, run);
    days_count_run(store, run, row.profile, 1);
}

bool runs_is_same(store_t *store, const struct stored_run *old, const struct run *run)
{
    struct bytes steps = pack_steps(store, run);

    return run_is_same(&old->run, run) && steps.length == old->packed_steps_length &&
           (steps.length == 0 || memcmp(steps.data, old->packed_steps, steps.length) == 0);
}

static void overwrite(store_t *store, const struct stored_run *old, int64_t load, const struct run *run,
                      struct bytes steps)
{
    struct run_row row = pack_row(store, load, run, steps);

    row.id = old->id;
    run_rows_change(store, (struct run_key){ old->run.job, old->run.task }, &row);
    tell_crowds(store, row, run);
    days_count_run(store, &old->run, old->profile, -1);
    days_count_run(store, run, row.profile, 1);
}

static void keep_for_undo(store_t *store, int64_t load, const struct stored_run *old)
{
    pack_run(g_string_truncate(store->packed, 0), &old->run, ~PROFILE_FIELDS);
    struct bytes detail = bytes_of(store->packed), steps = steps_of(old);

    sql_run(store,
            "INSERT INTO replaced (by_load, id, load, profile, detail, steps) VALUES (?, ?, ?, ?, ?, ?)"
            "  ON CONFLICT DO NOTHING",
            "iiiibb", load, old->id, old->load, old->profile, &detail, &steps);
}

void runs_replace(store_t *store, int64_t load, const struct stored_run *old, const struct run *run)
{
    if (old->load != load)
        keep_for_undo(store, load, old);
    overwrite(store, old, load, run, pack_steps(store, run));
}

void runs_rewrite(store_t *store, const struct stored_run *old, const struct run *run)
{
    overwrite(store, old, old->load, run, steps_of(old));
}

void runs_remove(store_t *store, const struct stored_run *stored)
{
    days_count_run(store, &stored->run, stored->profile, -1);
    if (store->crowds)
        run_crowds_remove(store->crowds, stored->id);
    run_rows_remove(store, (struct id_range){ stored->id, stored->id, UNKNOWN });
}

struct visiting {
    store_t *store;
    run_visit_fn visit;
    void *data;
    bool takes_holders;
};

static void visit_row(const struct run_row *row, void *data)
{
    const struct visiting *visiting = data;
    struct stored_run stored;

    if (unpack_row(visiting->store, row, &stored) &&
        (visiting->takes_holders || stored.run.state != STATE_STEPS_ONLY))
        visiting->visit(&stored, visiting->data);
}

void runs_read(store_t *store, const struct run_query *query, run_visit_fn visit, void *data)
{
    run_rows_read(store, query, visit_row, &(struct visiting){ store, visit, data });
}

static void put_back_replaced(store_t *store, int64_t load, struct reviser reviser)
{
    sql_t *rows = sql_start(
        store, "SELECT id, load, profile, detail, steps FROM replaced WHERE by_load = ? ORDER BY id", "i",
        load);
    struct stored_run before, now;

    while (sql_row(store, rows)) {
        const struct run_row row = { sql_integer(rows, 0), sql_integer(rows, 1), sql_integer(rows, 2),
                                     .detail = sql_bytes(rows, 3), .steps = sql_bytes(rows, 4) };
        if (!unpack_row(store, &row, &before) || !runs_get(store, before.id, &now))
            continue;
        /* What agents have found since is no import's doing. */
        before.run.gpu_use = now.run.gpu_use;
        before.run.gpu_sampled = now.run.gpu_sampled;
        reviser.revise(now.id, &now.run, &before.run, reviser.data);
        overwrite(store, &now, before.load, &before.run, row.steps);
    }
    sql_run(store, "DELETE FROM replaced WHERE by_load = ?", "i", load);
}

struct withdrawal {
    store_t *store;
    struct reviser reviser;
};

static void withdraw(const struct stored_run *stored, void *data)
{
    const struct withdrawal *withdrawal = data;

    withdrawal->reviser.revise(stored->id, &stored->run, NULL, withdrawal->reviser.data);
    days_count_run(withdrawal->store, &stored->run, stored->profile, -1);
}

void runs_take_back(store_t *store, int64_t load, int64_t first_run, int64_t last_run, struct reviser reviser)
{
    const struct id_range added = { first_run, last_run, load };

    put_back_replaced(store, load, reviser);
    run_rows_read_range(store, added, visit_row,
                        &(struct visiting){ store, withdraw, &(struct withdrawal){ store, reviser }, true });
    run_rows_remove(store, added);
    g_clear_pointer(&store->crowds, run_crowds_free);
}
