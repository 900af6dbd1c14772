#include "api/naming.h"

#include "base/text.h"
#include "codec/wire_batch.h"
#include "store/cluster_names.h"
#include "store/cluster_rename.h"

/* Neighbours nearly always share the text of their cluster, so each series of them is looked up once. */
static void enrol_batch(store_t *store, const batch_t *batch)
{
    const struct run *last = NULL;

    for (size_t i = 0; i < batch->runs->len; i++) {
        const struct run *run = &g_array_index(batch->runs, struct run, i);
        if (run->cluster && (!last || !texts_are_same(last->cluster, run->cluster)))
            cluster_names_enrol_records(store, run->cluster, run->scheduler);
        last = run;
    }
    if (batch->procs)
        cluster_names_enrol(store, batch->cluster);
}

static void rename_batch(store_t *store, batch_t *batch)
{
    const char *written = NULL, *known = NULL;

    for (size_t i = 0; i < batch->runs->len; i++) {
        struct run *run = &g_array_index(batch->runs, struct run, i);
        if (!texts_are_same(written, run->cluster))
            known = cluster_names_resolve(store, run->cluster);
        written = run->cluster;
        if (texts_are_same(written, known))
            continue;
        run->cluster = known;
        for (size_t step = 0; step < run->step_count; step++)
            run->steps[step].cluster = known;
    }
    if (batch->procs)
        batch->cluster = cluster_names_resolve(store, batch->cluster);
}

bool naming_settle_batch(store_t *store, batch_t *batch, GError **error)
{
    bool is_done;

    do {
        store_begin(store, BEGIN_IMPORT);
        enrol_batch(store, batch);
        rename_batch(store, batch);
        is_done = store_commit(store, error);
    } while (store_retries(store, error));
    return is_done;
}

/*
 * Returns the first cluster in the batch that is not this one, or NULL. It is spelled as the batch has it, so
 * that a message tells the sender no name that it did not know.
 */
static const char *other_cluster_in(store_t *store, const batch_t *batch, const char *cluster)
{
    for (size_t i = 0; i < batch->runs->len; i++) {
        const struct run *run = &g_array_index(batch->runs, struct run, i);
        if (!cluster_names_agree(store, run->cluster, cluster))
            return run->cluster;
        for (size_t step = 0; step < run->step_count; step++)
            if (!cluster_names_agree(store, run->steps[step].cluster, cluster))
                return run->steps[step].cluster;
    }
    if (batch->procs && !cluster_names_agree(store, batch->cluster, cluster))
        return batch->cluster;
    return NULL;
}

static bool check_batch(store_t *store, const batch_t *batch, const char *cluster, GError **error)
{
    const char *other;
    bool is_done;

    if (batch->is_archived)
        return fail(error, ERROR_FORBIDDEN, "only an administrator may import an archive");
    do {
        store_begin(store, BEGIN_READ);
        other = other_cluster_in(store, batch, cluster);
        is_done = store_commit(store, error);
    } while (store_retries(store, error));
    if (!is_done)
        return false;
    if (other)
        return fail(error, ERROR_FORBIDDEN,
                    "some records are of the cluster \"%s\", not \"%s\"; if the log names none, give "
                    "--as-cluster",
                    other, cluster);
    return true;
}

batch_t *naming_open_wire_batch(store_t *store, const char *wire_batch, const char *cluster, GError **error)
{
    g_autoptr(batch_t) batch = wire_batch_unpack(wire_batch, error);

    if (!batch || (cluster && !check_batch(store, batch, cluster, error)))
        return NULL;
    return g_steal_pointer(&batch);
}
