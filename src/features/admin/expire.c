#include "features/admin/expire.h"

#include "features/procs/selection.h"
#include "store/copies.h"
#include "store/job_series.h"
#include "store/renames.h"

#include <time.h>

/* These keep a transaction short, and a part within a line of the archive. */
#define RUNS_AT_ONCE 2000
#define BLOCKS_AT_ONCE 16
#define LARGEST_PART ((size_t)(4 * MIB))

struct moving {
    const struct request *request;
    store_t *store;
    struct expiry *expiry;
    batch_t *part;    /* what is gathered for the archive and not yet written */
    GArray *ids;      /* of the runs that are due */
    int64_t earliest; /* the earliest end of a job series that is due */
};

static batch_t *new_part(void)
{
    batch_t *part = batch_new("");

    part->is_archived = true;
    return part;
}

/* Returns the first and the last end among a part's runs and processes. Job series come with their runs. */
static struct span ends_in(const batch_t *part)
{
    struct span ends = { LAST_TIME, 0 };

    if (part->procs)
        ends = (struct span){ proc_extent_of(part->procs).first_end, proc_extent_of(part->procs).last_end };
    for (size_t i = 0; i < part->runs->len; i++) {
        const int64_t end = run_span(&g_array_index(part->runs, struct run, i)).until;
        ends = (struct span){ MIN(ends.from, end), MAX(ends.until, end) };
    }
    return ends;
}

/* A failure makes the transaction fail, so nothing leaves the store that the archive lacks. */
static void write_part(struct moving *moving)
{
    g_autoptr(batch_t) part = moving->part;
    g_autoptr(GError) error = NULL;

    moving->part = new_part();
    bool is_empty = part->runs->len == 0 && part->series_list->len == 0 && !part->procs;
    if (is_empty || !store_check(moving->store, NULL))
        return;
    if (!moving->expiry->keep(part, moving->expiry->data, &error))
        store_fail(moving->store, error->message);
    copies_note_archive(moving->store, moving->expiry->path, ends_in(part));
}

static bool is_due(const struct moving *moving, const struct run *run)
{
    int64_t until = run_span(run).until;

    return run_has_ended(run) && !is_known(run->archived) && is_known(until) &&
           until < moving->expiry->jobs_before;
}

static void note_due(const struct stored_run *stored, void *data)
{
    struct moving *moving = data;

    if (is_due(moving, &stored->run))
        g_array_append_val(moving->ids, stored->id);
}

/* Reads the run again, since it may have changed since it was found, and moves its detail to the part. */
static void move_run(struct moving *moving, int64_t id)
{
    batch_t *part = moving->part;
    struct stored_run stored;

    if (!runs_get(moving->store, id, &stored) || !is_due(moving, &stored.run))
        return;
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct run));
    runs_unpack_steps(moving->store, &stored, steps);
    for (size_t i = 0; i < steps->len; i++)
        run_keep_texts(&g_array_index(steps, struct run, i), part->texts);
    stored.run.step_count = steps->len;
    stored.run.steps = (struct run *)g_array_free(steps, FALSE);
    g_ptr_array_add(part->owned_memory, stored.run.steps);

    struct run run = stored.run;
    /* A name may have had another bearer when the run was submitted. */
    if (renames_last(moving->store) > 0)
        run.named_at = time(NULL);
    batch_add(part, &run);
    run.named_at = UNKNOWN;
    part->size += stored.packed_steps_length + run.step_count * sizeof run;
    run.archived = ARCHIVED;
    run_drop_detail(&run);
    runs_replace(moving->store, stored.load, &stored, &run);
    moving->expiry->runs++;
    if (part->size > LARGEST_PART)
        write_part(moving);
}

static bool move_runs(struct moving *moving, GError **error)
{
    struct run_query query = { { 0, moving->expiry->jobs_before }, .job = UNKNOWN };

    store_begin(moving->store, BEGIN_READ);
    runs_read(moving->store, &query, note_due, moving);
    if (!store_commit(moving->store, error))
        return false;
    if (!moving->expiry->keep) {
        moving->expiry->runs = moving->ids->len;
        return true;
    }
    for (size_t first = 0; first < moving->ids->len; first += RUNS_AT_ONCE) {
        store_begin(moving->store, BEGIN_IMPORT);
        for (size_t i = first; i < MIN(first + RUNS_AT_ONCE, moving->ids->len); i++)
            move_run(moving, g_array_index(moving->ids, int64_t, i));
        write_part(moving);
        if (!store_commit(moving->store, error))
            return false;
    }
    return true;
}

static void note_series(G_GNUC_UNUSED const char *bytes, G_GNUC_UNUSED size_t length, int64_t ended,
                        void *data)
{
    struct moving *moving = data;

    moving->earliest = MIN(moving->earliest, ended);
    if (!moving->expiry->keep)
        moving->expiry->job_series++;
}

static void add_series(const char *bytes, size_t length, G_GNUC_UNUSED int64_t ended, void *data)
{
    struct moving *moving = data;

    g_ptr_array_add(moving->part->series_list, g_bytes_new(bytes, length));
    moving->part->size += length;
    if (moving->part->size > LARGEST_PART)
        write_part(moving);
}

/* Moves the job series in the order of their ends, one day of them in each transaction. */
static bool move_series(struct moving *moving, GError **error)
{
    int64_t last = moving->expiry->jobs_before;

    moving->earliest = last;
    store_begin(moving->store, BEGIN_READ);
    stored_series_list_ended(moving->store, last, note_series, moving);
    if (!store_commit(moving->store, error))
        return false;
    if (!moving->expiry->keep)
        return true;
    for (int64_t day = moving->earliest; day < last + DAY; day += DAY) {
        int64_t before = MIN(day, last);
        store_begin(moving->store, BEGIN_IMPORT);
        stored_series_list_ended(moving->store, before, add_series, moving);
        write_part(moving);
        moving->expiry->job_series += stored_series_delete_ended(moving->store, before);
        if (!store_commit(moving->store, error))
            return false;
    }
    return true;
}

static void move_block(const struct host *host, const struct block *block, proc_list_t *records,
                       const proc_list_t *sums, void *data)
{
    struct moving *moving = data;

    moving->expiry->processes += records->procs->len;
    batch_set_procs(moving->part, records, host->cluster, host->name);
    write_part(moving);
    blocks_set_detail(moving->store, block, block_is(block, LOST_BLOCKS) ? BLOCK_EXPIRED_LOST : BLOCK_EXPIRED,
                      sums);
}

static bool move_blocks(struct moving *moving, const GArray *planned, size_t first, GError **error)
{
    g_autoptr(GArray) blocks = blocks_new();

    store_begin(moving->store, BEGIN_IMPORT);
    /* An agent's blocks may have been joined meanwhile. */
    for (size_t i = first; i < MIN(first + BLOCKS_AT_ONCE, planned->len); i++)
        if (blocks_is_unchanged(moving->store, block_at(planned, i)))
            g_array_append_vals(blocks, block_at(planned, i), 1);
    g_autoptr(proc_selection_t) selection = proc_selection_new(moving->request, PERIOD_NONE, NULL, error);
    if (!selection) {
        store_rollback(moving->store);
        return false;
    }
    proc_selection_condense(selection, blocks, move_block, moving);
    return store_commit(moving->store, error);
}

static bool move_processes(struct moving *moving, GError **error)
{
    g_autoptr(GArray) planned = blocks_new();

    store_begin(moving->store, BEGIN_READ);
    blocks_to_expire(moving->store, moving->expiry->procs_before, planned);
    if (!store_commit(moving->store, error))
        return false;
    if (!moving->expiry->keep) {
        for (size_t i = 0; i < planned->len; i++)
            moving->expiry->processes += block_at(planned, i)->records;
        return true;
    }
    for (size_t first = 0; first < planned->len; first += BLOCKS_AT_ONCE)
        if (!move_blocks(moving, planned, first, error))
            return false;
    return true;
}

bool expire(const struct request *request, struct expiry *expiry, GError **error)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    struct moving moving = {
        .request = request, .store = request->store, .expiry = expiry, .part = new_part(), .ids = ids
    };
    bool is_done = true;

    if (is_known(expiry->procs_before))
        is_done = move_processes(&moving, error);
    if (is_done && is_known(expiry->jobs_before))
        is_done = move_runs(&moving, error) && move_series(&moving, error);
    batch_free(moving.part);
    return is_done;
}
