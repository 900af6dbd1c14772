#include "features/sync/sync.h"

#include "api/naming.h"
#include "features/import/import.h"
#include "store/clusters.h"
#include "store/syncs.h"

#include <string.h>
#include <time.h>

#define FIRST_DAYS 30 /* of history, where no date is given */

#define COUNT(name) #name, offsetof(struct sync_counts, name)

const struct sync_count sync_count_list[] = {
    { COUNT(new), SAID_ALWAYS },
    { COUNT(updated), SAID_ALWAYS },
    { COUNT(skipped) },
    { COUNT(running), SAID_ALWAYS },
    { COUNT(waiting), SAID_ALWAYS },
    { COUNT(lost) },
    { COUNT(held) },
    { COUNT(released) },
    { COUNT(troubles), SAID_NEVER },
    { 0 },
};

void sync_say(const struct sync *sync, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    sync->complain(message, sync->data);
}

bool sync_call(const struct sync *sync, const char *operation, const struct feed *feed, table_t *result,
               GError **error)
{
    g_autoptr(params_t) params = params_new();
    g_autofree char *label = syncs_label(sync_cluster(sync));
    const struct request request = { sync->store, { g_get_user_name(), true }, params, sync->config, feed };

    params_set(params, "cluster", sync_cluster(sync));
    params_set(params, "logs", label);
    params_set(params, "standing", "true");
    if (sync->is_forced)
        params_set(params, "force", "true");
    return operation_call(operation_named(operation), &request, result, error);
}

struct one_batch {
    const struct sync *sync;
    batch_t *batch;
};

static batch_t *give_batch(void *data)
{
    return g_steal_pointer(&((struct one_batch *)data)->batch);
}

static void pass_on(const char *message, void *data)
{
    sync_say(((struct one_batch *)data)->sync, "%s", message);
}

bool sync_import(struct sync *sync, batch_t *batch, GError **error)
{
    struct one_batch one = { sync, batch };
    g_autoptr(table_t) result = table_new();

    batch->starts_log = true;
    bool is_stored = (batch->runs->len == 0 && batch->notes->len == 0) ||
                     sync_call(sync, "import", &(struct feed){ give_batch, pass_on, &one }, result, error);
    batch_free(one.batch);
    if (!is_stored || table_rows(result) == 0)
        return is_stored;
    const struct value *counts = table_row(result, 0);
    sync->counts.new += counts[IMPORT_NEW].integer;
    sync->counts.updated += counts[IMPORT_UPDATED].integer;
    sync->counts.skipped += counts[IMPORT_SKIPPED].integer;
    return counts[IMPORT_LOGS_FAILED].integer == 0 ||
           fail(error, ERROR_FAILED,
                "sync cannot go past those records; if a cluster's name is wrong, `corehour cluster rename` "
                "mends it");
}

static bool save_bookmark(const struct sync *sync, GError **error)
{
    store_begin(sync->store, BEGIN_IMPORT);
    syncs_save(sync->store, sync_cluster(sync), sync->source->name, &sync->bookmark);
    return store_commit(sync->store, error);
}

bool sync_store_history(batch_t *delivered, void *data, GError **error)
{
    struct sync *sync = data;
    g_autoptr(batch_t) batch = delivered;

    sync->progress(batch->progress, batch->runs->len, sync->data);
    return (!sync->source->has_inexact_times || sync_align(sync, batch, error)) &&
           sync_import(sync, g_steal_pointer(&batch), error) && save_bookmark(sync, error);
}

/* A date that earlier passes have covered changes nothing, so the same command resumes a back-fill. */
bool sync_find_bookmark(struct sync *sync, GError **error)
{
    struct bookmark *bookmark = &sync->bookmark;

    store_begin(sync->store, BEGIN_IMPORT);
    sync->history.options.cluster =
        naming_synced_cluster(sync->store, sync_cluster(sync), sync->source->name);
    g_autofree char *scheduler = syncs_scheduler(sync->store, sync_cluster(sync));
    bool is_first = !syncs_find(sync->store, sync_cluster(sync), bookmark, &sync->last_synced);
    if (!store_commit(sync->store, error))
        return false;
    if (!is_first && g_strcmp0(scheduler, sync->source->name) != 0)
        return fail(error, ERROR_USAGE,
                    "the cluster \"%s\" is synced from %s, not %s; name this one with --as-cluster",
                    sync_cluster(sync), scheduler, sync->source->name);
    if (is_first && !is_known(sync->since))
        sync_say(sync,
                 "this is the first sync of \"%s\", and it reads the last %d days; --since goes further back",
                 sync_cluster(sync), FIRST_DAYS);
    if (is_first)
        bookmark->since = bookmark->until =
            is_known(sync->since) ? sync->since : time(NULL) - FIRST_DAYS * DAY;
    if (is_known(sync->since) && (sync->since < bookmark->since || sync->rereads)) {
        bookmark->since = MIN(bookmark->since, sync->since);
        bookmark->until = MIN(bookmark->until, sync->since);
        g_clear_pointer(&bookmark->files, g_free);
    }
    return true;
}

GArray *sync_read_capacities(struct sync *sync)
{
    GArray *capacities = g_array_new(FALSE, FALSE, sizeof(struct capacity));
    g_autoptr(GError) failure = NULL;

    if (sync->source->read_capacity(&sync->history, sync->bookmark.since, capacities, &failure))
        return capacities;
    sync_say(sync, "the cluster's capacity was not updated: %s", failure->message);
    sync->counts.troubles++;
    return g_array_set_size(capacities, 0);
}

/* It is kept only for the time whose runs are stored, since utilisation would otherwise come out too low. */
bool sync_store_capacities(const struct sync *sync, const GArray *capacities, GError **error)
{
    store_begin(sync->store, BEGIN_IMPORT);
    for (size_t i = 0; i < capacities->len; i++) {
        struct capacity capacity = g_array_index(capacities, struct capacity, i);
        bool is_over = i + 1 < capacities->len &&
                       g_array_index(capacities, struct capacity, i + 1).since <= sync->bookmark.since;
        capacity.since = MAX(capacity.since, sync->bookmark.since);
        if (!is_over)
            clusters_add_capacity(sync->store, sync_cluster(sync), CAPACITY_OBSERVED, &capacity);
    }
    return store_commit(sync->store, error);
}

bool sync_pass(struct sync *sync, GError **error)
{
    g_autoptr(snapshot_t) snapshot = snapshot_new(sync_cluster(sync));

    sync->counts = (struct sync_counts){ 0 };
    sync->last_synced = UNKNOWN;
    sync->history.deliver = sync_store_history;
    sync->history.data = sync;
    /* The queue comes after the history, which may take hours, so that holds are decided on a fresh one. */
    bool is_done = sync_find_bookmark(sync, error) &&
                   sync->source->read_history(&sync->history, &sync->bookmark, error) &&
                   save_bookmark(sync, error) && sync->source->read_queue(&sync->history, snapshot, error) &&
                   sync_store_queue(sync, snapshot, error) && sync_enforce(sync, snapshot, error);
    g_autoptr(GArray) capacities = is_done ? sync_read_capacities(sync) : NULL;
    is_done = is_done && sync_store_capacities(sync, capacities, error);
    g_clear_pointer(&sync->bookmark.files, g_free);
    return is_done;
}
