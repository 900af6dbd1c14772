#include "features/sync/queue.h"

#include "codec/wire_batch.h"
#include "features/sync/operations.h"
#include "model/match.h"
#include "store/present_names.h"
#include "store/syncs.h"

#include <stdlib.h>
#include <string.h>

/* Copies of the stored runs that have not ended, without their steps or packed bytes. */
struct unfinished {
    GArray *runs; /* struct stored_run */
    GStringChunk *texts;
};

static void keep_run(const struct stored_run *stored, void *data)
{
    struct unfinished *unfinished = data;
    struct stored_run copy = {
        .id = stored->id, .load = stored->load, .profile = stored->profile, .run = stored->run
    };

    run_keep_texts(&copy.run, unfinished->texts);
    g_array_append_val(unfinished->runs, copy);
}

static const struct stored_run *stored_at(const GArray *runs, size_t index)
{
    return &g_array_index(runs, struct stored_run, index);
}

static bool is_running(const struct run *run)
{
    return run->state == STATE_RUNNING || run->state == STATE_SUSPENDED;
}

static bool is_same_job(const struct synced_cluster *cluster, const struct run *a, const struct run *b)
{
    int64_t slack = cluster->scheduler->has_inexact_times ? MINUTE : 0;

    return g_strcmp0(a->cluster, b->cluster) == 0 && match_id(a, b) && llabs(a->submit - b->submit) <= slack;
}

/* True if `ended` is the end of the running run, and not of an attempt before it. */
static bool is_end_of(const struct synced_cluster *cluster, const struct run *ended,
                      const struct run *running)
{
    return run_has_ended(ended) && run_has_started(ended) && is_same_job(cluster, ended, running) &&
           (ended->start >= running->start || run_span(ended).until > running->start);
}

static bool has_stored_end(const struct synced_cluster *cluster, const struct run *running,
                           const GArray *found)
{
    for (size_t i = 0; i < found->len; i++)
        if (is_end_of(cluster, &stored_at(found, i)->run, running))
            return true;
    return false;
}

/* An earlier attempt may have left no record of its end, so only the nearest start is this run's. */
static void align_with(const struct synced_cluster *cluster, const struct run *ended, GArray *found)
{
    const struct stored_run *nearest = NULL;

    runs_find_near(cluster->store, ended, found);
    for (size_t i = 0; i < found->len; i++) {
        const struct run *run = &stored_at(found, i)->run;
        if (!is_running(run) || !is_end_of(cluster, ended, run) || has_stored_end(cluster, run, found))
            continue;
        if (!nearest || llabs(run->start - ended->start) < llabs(nearest->run.start - ended->start))
            nearest = stored_at(found, i);
    }
    if (!nearest)
        return;
    struct run run = nearest->run;
    run.submit = ended->submit;
    run.start = ended->start;
    runs_rewrite(cluster->store, nearest, &run);
}

bool sync_align_times(const struct synced_cluster *cluster, const batch_t *batch, GError **error)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct stored_run));

    store_begin(cluster->store, BEGIN_IMPORT);
    runs_expect(cluster->store, (const struct run *)batch->runs->data, batch->runs->len);
    for (size_t i = 0; i < batch->runs->len; i++) {
        const struct run *run = &g_array_index(batch->runs, struct run, i);
        /* Torque logs each start, and its end goes with that. Aligning could move one attempt onto the next.
         */
        bool logs_start = run->scheduler == SCHEDULER_PBS && run->is_torque == 1;
        if (run_has_ended(run) && !logs_start)
            align_with(cluster, run, found);
    }
    return store_commit(cluster->store, error);
}

/*
 * Only Slurm gives a requeued job a new submit time. With its old one it would be taken for the attempt that
 * has ended, so it waits from that attempt's end.
 */
static void tell_from_earlier_attempts(const struct synced_cluster *cluster, struct run *waiting,
                                       const GArray *found)
{
    const struct run as_queued = *waiting;

    if (waiting->scheduler == SCHEDULER_SLURM)
        return;
    for (size_t i = 0; i < found->len; i++) {
        const struct run *stored = &stored_at(found, i)->run;
        if (stored->state > STATE_PENDING && is_same_job(cluster, stored, &as_queued))
            waiting->submit = MAX(waiting->submit, MAX(MAX(stored->end, stored->start), stored->submit + 1));
    }
}

/* The log's record of a start may be stored already. Its times then stand in for the queue's. */
static void adopt_logged_times(const struct synced_cluster *cluster, struct run *running, const GArray *found)
{
    if (!cluster->scheduler->has_inexact_times)
        return;
    for (size_t i = 0; i < found->len; i++) {
        const struct run *stored = &stored_at(found, i)->run;
        if (is_running(stored) && is_same_job(cluster, stored, running) &&
            llabs(stored->start - running->start) <= MINUTE && !has_stored_end(cluster, stored, found)) {
            running->submit = stored->submit;
            running->start = stored->start;
            return;
        }
    }
}

/* A merge takes suspended for a later state than running, so a resumed job has to be rewritten. */
static void note_resumption(const struct synced_cluster *cluster, const struct run *running,
                            const GArray *found)
{
    if (running->state != STATE_RUNNING)
        return;
    for (size_t i = 0; i < found->len; i++) {
        struct run run = stored_at(found, i)->run;
        if (run.state == STATE_SUSPENDED && is_same_job(cluster, &run, running) &&
            run.start == running->start) {
            run.state = STATE_RUNNING;
            runs_rewrite(cluster->store, stored_at(found, i), &run);
        }
    }
}

/* Returns the snapshot's runs, less those whose end is stored already, and counts their tasks. */
static batch_t *records_of(const struct synced_cluster *cluster, const snapshot_t *snapshot, GArray *found,
                           int64_t *running, int64_t *waiting)
{
    batch_t *batch = batch_new("the queue");

    for (size_t i = 0; i < snapshot->jobs->len; i++) {
        struct run run = snapshot_job(snapshot, i)->run;
        runs_find_by_id(cluster->store, &run, found);
        if (is_running(&run) && has_stored_end(cluster, &run, found))
            continue;
        if (is_running(&run)) {
            adopt_logged_times(cluster, &run, found);
            note_resumption(cluster, &run, found);
            *running += run_task_count(&run);
        } else {
            tell_from_earlier_attempts(cluster, &run, found);
            *waiting += run_task_count(&run);
        }
        run.line = i + 1;
        batch_add(batch, &run);
    }
    return batch;
}

static guint hash_id(const void *key)
{
    const struct run *run = key;

    return (guint)(run->job * 31 + run->task);
}

static gboolean is_same_entry(const void *first, const void *second)
{
    const struct run *a = first, *b = second;

    return a->job == b->job && a->task == b->task && a->start == b->start;
}

/* Whether the queue still says all that the stored run does. The store may have added its project. */
static bool is_unchanged(store_t *store, const struct run *stored, struct run queued)
{
    present_names_of_run(store, &queued);
    for (size_t i = 0; i < RUN_NUMBERS; i++)
        if (i != NUMBER_INDEX(seen) && i != NUMBER_INDEX(cost) && stored->numbers[i] != queued.numbers[i])
            return false;
    for (size_t i = 0; i < RUN_TEXTS; i++)
        if (i != TEXT_INDEX(billed) && g_strcmp0(stored->texts[i], queued.texts[i]) != 0)
            return false;
    return true;
}

/* Removes what the queue has outdated, and adds to `missing` the running runs that it lacks. */
static void remove_outdated(const struct synced_cluster *cluster, const batch_t *queue, GArray *found,
                            batch_t *missing)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(64 * KIB);
    struct unfinished unfinished = { .runs = runs, .texts = texts };
    g_autoptr(GHashTable) entries = g_hash_table_new(hash_id, is_same_entry);

    syncs_read_unfinished(cluster->store, cluster->name, keep_run, &unfinished);
    for (size_t i = 0; i < queue->runs->len; i++)
        g_hash_table_add(entries, &g_array_index(queue->runs, struct run, i));
    for (size_t i = 0; i < unfinished.runs->len; i++) {
        const struct stored_run *stored = stored_at(unfinished.runs, i);
        const struct run *queued = g_hash_table_lookup(entries, &stored->run);
        if (stored->run.state == STATE_PENDING &&
            !(queued && is_unchanged(cluster->store, &stored->run, *queued)))
            syncs_remove_run(cluster->store, stored);
        if (queued || !is_running(&stored->run))
            continue;
        runs_find_near(cluster->store, &stored->run, found);
        if (has_stored_end(cluster, &stored->run, found)) {
            syncs_remove_run(cluster->store, stored);
        } else if (run_has_started(&stored->run)) {
            /* The scheduler needs only its id and its times. */
            struct run wanted = stored->run;
            memset(wanted.texts, 0, sizeof wanted.texts);
            wanted.cluster = cluster->name;
            batch_add(missing, &wanted);
        }
    }
}

/*
 * Makes the stored unfinished runs those of the queue. The reply's "missing" is a packed batch of the running
 * runs that have left the queue with no record of their end, if there are any.
 */
static bool sync_queue(const struct request *request, table_t *result, GError **error)
{
    struct synced_cluster cluster;
    int64_t running = 0, waiting = 0;
    struct import_counts counts;

    if (!synced_cluster_find(request, &cluster, error))
        return false;
    g_autoptr(snapshot_t) snapshot = queue_of_request(request, NULL, error);
    if (!snapshot)
        return false;

    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    g_autoptr(batch_t) missing = batch_new("the store");
    store_begin(cluster.store, BEGIN_IMPORT);
    g_autoptr(batch_t) records = records_of(&cluster, snapshot, found, &running, &waiting);
    remove_outdated(&cluster, records, found, missing);
    if (!store_commit(cluster.store, error) ||
        !sync_import(request, g_steal_pointer(&records), result, &counts, error))
        return false;

    g_autofree char *packed = missing->runs->len > 0 ? wire_batch_pack(missing) : NULL;
    ADD_COLUMNS(result, { "running", COLUMN_COUNT }, { "waiting", COLUMN_COUNT }, { "skipped", COLUMN_COUNT },
                { "logs_failed", COLUMN_COUNT }, { "missing", COLUMN_TEXT });
    ADD_ROW(result, value_quantity(running), value_quantity(waiting), value_quantity(counts.skipped),
            value_quantity(counts.logs_failed), value_text(packed));
    return true;
}

const struct operation sync_queue_operation = {
    .name = "sync-queue",
    .summary = "For `sync`: store the queue, and say which running jobs have left it",
    .parameters = { sync_parameters, PARAMETERS({ "runs", "QUEUE", "the packed queue" }) },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES_IN_BATCHES,
    .run = sync_queue,
};

struct lost_runs {
    int64_t last_synced; /* when the pass before this one read the queue */
    table_t *result;
};

/* The record of an end may come a little late, so a run is lost only once two passes have missed it. */
static void list_if_lost(const struct stored_run *stored, void *data)
{
    const struct lost_runs *lost = data;
    const struct run *run = &stored->run;

    if (!is_running(run) || !is_known(run->seen) || run->seen >= lost->last_synced)
        return;
    g_autoptr(GString) id = g_string_new(NULL);
    run_append_id(id, run);
    ADD_ROW(lost->result, value_quantity(stored->id), value_text(id->str), value_text(run->user),
            value_quantity(run->seen));
}

static bool sync_lost(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    const char *cluster = cluster_of_request(request);
    struct lost_runs lost = { .last_synced = UNKNOWN, .result = result };
    struct bookmark bookmark = { 0 };

    syncs_find(request->store, cluster, &bookmark, &lost.last_synced);
    g_free(bookmark.files);
    ADD_COLUMNS(result, { "run", COLUMN_NUMBER }, { "job", COLUMN_TEXT }, { "user", COLUMN_TEXT },
                { "seen", COLUMN_TIME });
    syncs_read_unfinished(request->store, cluster, list_if_lost, &lost);
    syncs_note_queue(request->store, cluster, MIN(params_number(request->params, "taken", 0), LAST_TIME - 1));
    return true;
}

const struct operation sync_lost_operation = {
    .name = "sync-lost",
    .summary = "For `sync`: note when the queue was read, and list the running jobs that are lost",
    .parameters = { sync_parameters, PARAMETERS({ "taken", "SECONDS", "when the queue was read",
                                                  .type = PARAMETER_COUNT, .is_required = true }) },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES,
    .run = sync_lost,
};
