/* The store's half of reading a scheduler's history: the bookmark, the ended runs, and the cluster's size. */
#include "features/outbox/kinds.h"
#include "features/sync/operations.h"
#include "features/sync/queue.h"
#include "store/capacities.h"
#include "store/cluster_rename.h"
#include "store/syncs.h"

#include <time.h>

#define FIRST_DAYS 30 /* of history that a first pass reads, where no date is given */

/* A date that earlier passes have covered changes nothing, so the same command resumes a back-fill. */
static bool sync_begin(const struct request *request, table_t *result, GError **error)
{
    const int64_t since = params_number(request->params, "since", UNKNOWN);
    struct synced_cluster cluster;
    struct bookmark bookmark = { 0 };
    int64_t synced;

    if (!synced_cluster_find(request, &cluster, error))
        return false;
    store_begin(cluster.store, BEGIN_IMPORT);
    const char *name = cluster_names_enrol_records(cluster.store, cluster.name, cluster.scheduler->kind);
    g_autofree char *stored_scheduler = syncs_scheduler(cluster.store, name);
    bool is_first = !syncs_find(cluster.store, name, &bookmark, &synced);
    g_autofree char *files = bookmark.files;
    if (!store_commit(cluster.store, error))
        return false;
    if (!is_first && g_strcmp0(stored_scheduler, cluster.scheduler->name) != 0)
        return fail(error, ERROR_USAGE,
                    "the cluster \"%s\" is synced from %s, not %s; name this one with --as-cluster", name,
                    stored_scheduler, cluster.scheduler->name);

    if (is_first && is_known(since)) {
        bookmark.since = bookmark.until = since;
    } else if (is_first) {
        bookmark.since = bookmark.until = time(NULL) - FIRST_DAYS * DAY;
        table_add_note(
            result,
            "this is the first sync of \"%s\", and it reads the last %d days; --since goes further back",
            name, FIRST_DAYS);
    } else if (is_known(since) && (since < bookmark.since || params_has(request->params, "reread"))) {
        bookmark.since = MIN(bookmark.since, since);
        bookmark.until = MIN(bookmark.until, since);
        g_clear_pointer(&files, g_free);
    }
    ADD_COLUMNS(result, { "cluster", COLUMN_TEXT }, { "since", COLUMN_TIME }, { "until", COLUMN_TIME },
                { "files", COLUMN_TEXT }, { "idle_job", COLUMN_NUMBER });
    ADD_ROW(result, value_text(name), value_quantity(bookmark.since), value_quantity(bookmark.until),
            value_text(files), value_integer(notice_kind_is_on(request->config, NOTICE_IDLE_JOB)));
    return true;
}

const struct operation sync_begin_operation = {
    .name = "sync-begin",
    .summary = "For `sync`: say how far a cluster's history has been read",
    .parameters = { sync_parameters,
                    PARAMETERS({ "since", "SECONDS", "how far back it is wanted", .type = PARAMETER_COUNT },
                               { "reread", NULL, "read it again from there" }) },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES_IN_BATCHES,
    .run = sync_begin,
};

/* The records are stored before the bookmark, so a kill in between only has them read again. */
static bool sync_history(const struct request *request, table_t *result, GError **error)
{
    const params_t *params = request->params;
    const struct bookmark bookmark = { .since = params_number(params, "since", UNKNOWN),
                                       .until = params_number(params, "until", UNKNOWN),
                                       .files = (char *)params_get(params, "files") };
    struct synced_cluster cluster;
    struct import_counts counts;

    if (!synced_cluster_find(request, &cluster, error))
        return false;
    g_autoptr(batch_t) batch = batch_of_request(request, error);
    if (!batch)
        return false;
    if (cluster.scheduler->has_inexact_times && !sync_align_times(&cluster, batch, error))
        return false;
    if (!sync_import(request, g_steal_pointer(&batch), result, &counts, error))
        return false;
    ADD_COLUMNS(result, { "new", COLUMN_COUNT }, { "updated", COLUMN_COUNT }, { "skipped", COLUMN_COUNT },
                { "logs_failed", COLUMN_COUNT });
    ADD_ROW(result, value_quantity(counts.new), value_quantity(counts.updated),
            value_quantity(counts.skipped), value_quantity(counts.logs_failed));
    /* The bookmark does not go past records that were refused. */
    if (counts.logs_failed > 0)
        return true;
    store_begin(cluster.store, BEGIN_IMPORT);
    syncs_save(cluster.store, cluster.name, cluster.scheduler->name, &bookmark);
    return store_commit(cluster.store, error);
}

static const struct parameter history_parameters[] = {
    { "runs", "BATCH", "the packed records" },
    { "since", "SECONDS", "from when the history is read", .type = PARAMETER_COUNT, .is_required = true },
    { "until", "SECONDS", "how far it has been read", .type = PARAMETER_COUNT, .is_required = true },
    { "files", "TEXT", "how far each log file has been read" },
    { 0 },
};

const struct operation sync_history_operation = {
    .name = "sync-history",
    .summary = "For `sync`: store finished runs",
    .parameters = { sync_parameters, history_parameters },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES_IN_BATCHES,
    .run = sync_history,
};

/* A size is kept only for the time whose runs are stored, since utilisation would otherwise be too low. */
static bool sync_capacity(const struct request *request, table_t *result, GError **error)
{
    const int64_t since = params_number(request->params, "since", 0);
    g_autoptr(GArray) capacities = capacities_new();
    g_autoptr(snapshot_t) queue = queue_of_request(request, capacities, error);

    if (!queue)
        return false;
    g_autoptr(GArray) kept = capacities_new();
    for (size_t i = 0; i < capacities->len; i++) {
        struct capacity capacity = g_array_index(capacities, struct capacity, i);
        const struct capacity *next =
            i + 1 < capacities->len ? &g_array_index(capacities, struct capacity, i + 1) : NULL;
        bool is_over = next && next->since <= since && g_strcmp0(next->partition, capacity.partition) == 0;
        capacity.since = MAX(capacity.since, since);
        if (!is_over)
            capacities_add(kept, &capacity);
    }
    capacities_observe(request->store, queue->cluster, kept);
    ADD_COLUMNS(result, { "sizes", COLUMN_COUNT });
    ADD_ROW(result, value_quantity(capacities->len));
    return true;
}

const struct operation sync_capacity_operation = {
    .name = "sync-capacity",
    .summary = "For `sync`: store the cluster's size over time",
    .parameters = { sync_parameters, PARAMETERS({ "runs", "QUEUE", "a packed queue that has the sizes" },
                                                { "since", "SECONDS", "from when the runs are stored",
                                                  .type = PARAMETER_COUNT, .is_required = true }) },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES,
    .run = sync_capacity,
};
