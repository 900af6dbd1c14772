#include "features/sync/store_half.h"

#include "api/naming.h"
#include "codec/wire_batch.h"
#include "schedulers/list.h"
#include "store/syncs.h"

const struct parameter sync_parameters[] = {
    { "cluster", "NAME", "the cluster that reports" },
    { "scheduler", "NAME", "its scheduler, as --scheduler names it" },
    { "force", NULL, "take runs that look like stored ones" },
    { 0 },
};

const struct scheduler *scheduler_of_request(const struct request *request, enum scheduler_ability ability,
                                             GError **error)
{
    const struct scheduler *scheduler = scheduler_find(params_get(request->params, "scheduler"));

    if (!scheduler) {
        g_set_error(error, COREHOUR_ERROR, ERROR_USAGE, "the scheduler must be %s", scheduler_names());
        return NULL;
    }
    return scheduler_require(scheduler, ability, error) ? scheduler : NULL;
}

bool synced_cluster_find(const struct request *request, struct synced_cluster *cluster, GError **error)
{
    cluster->store = request->store;
    cluster->name = cluster_of_request(request);
    cluster->scheduler = scheduler_of_request(request, CAN_SYNC, error);
    return cluster->scheduler != NULL;
}

/* Only a request that has come through the server is held to a largest number of records. */
static bool is_local(const struct request *request)
{
    return request->caller.is_administrator && !request->caller.proof;
}

batch_t *batch_of_request(const struct request *request, GError **error)
{
    const char *packed = params_get(request->params, "runs");

    if (is_local(request))
        return wire_batch_unpack_own(packed, error);
    return naming_open_wire_batch(request->store, packed, request->caller.cluster, error);
}

snapshot_t *queue_of_request(const struct request *request, GArray *capacities, GError **error)
{
    const char *packed = params_get(request->params, "runs");

    if (is_local(request))
        return wire_queue_unpack_own(packed, cluster_of_request(request), capacities, error);
    return wire_queue_unpack(packed, cluster_of_request(request), capacities, error);
}

struct one_batch {
    batch_t *batch; /* NULL once it has been taken */
    table_t *reply;
};

static batch_t *take_batch(void *data)
{
    struct one_batch *one = data;

    return g_steal_pointer(&one->batch);
}

static void add_note(const char *message, void *data)
{
    const struct one_batch *one = data;

    table_add_note(one->reply, "%s", message);
}

bool sync_import(const struct request *request, batch_t *batch, table_t *reply, struct import_counts *counts,
                 GError **error)
{
    if (batch->runs->len == 0 && batch->notes->len == 0) {
        *counts = (struct import_counts){ 0 };
        batch_free(batch);
        return true;
    }
    g_autofree char *label = syncs_label(cluster_of_request(request));
    const struct import_settings settings = { .label = label,
                                              .is_forced = params_has(request->params, "force"),
                                              .is_standing = true };
    struct one_batch one = { .batch = batch, .reply = reply };
    const struct feed feed = { .next = take_batch, .complain = add_note, .data = &one };

    /* In the journal, sync's charges are by this process. A token still learns nothing of other clusters. */
    struct request own = local_request(request->store, request->params, request->config);
    own.caller.cluster = request->caller.cluster;
    batch->starts_log = true;
    return import_records(&own, &feed, &settings, counts, error);
}
