#include "features/sync/remote_sync.h"

#include "api/arguments.h"
#include "api/naming.h"
#include "codec/wire_batch.h"
#include "features/projects/visibility.h"

#include <string.h>

enum cell { KIND, NAME, NUMBER, TEXT, CELLS };

const struct parameter remote_parameters[] = {
    { "cluster", "NAME", "the cluster that reports" },
    { "scheduler", "NAME", "slurm, pbs, torque, gridengine or lsf" },
    { "runs", "PARCEL", "the records" },
    { "since", "SECONDS", "from when the history is read" },
    { "until", "SECONDS", "how far it has been read" },
    { "files", "TEXT", "how far each log file has been read" },
    { "reread", NULL, "read it again" },
    { "force", NULL, "take runs that look like stored ones" },
    { 0 },
};

static void note_complaint(const char *message, void *result)
{
    table_add_note(result, "%s", message);
}

static void ignore_progress(G_GNUC_UNUSED double fraction, G_GNUC_UNUSED size_t records,
                            G_GNUC_UNUSED void *data)
{
}

static bool open_sync(const struct request *request, struct sync *sync, table_t *result, GError **error)
{
    *sync = (struct sync){ request->store,
                           request->config,
                           take_scheduler(request->params, error),
                           .history.options.cluster = cluster_of_request(request),
                           .since = UNKNOWN,
                           .is_forced = params_has(request->params, "force"),
                           .complain = note_complaint,
                           .progress = ignore_progress,
                           .data = result,
                           .last_synced = UNKNOWN };
    ADD_COLUMNS(result, { "kind", COLUMN_TEXT }, { "name", COLUMN_TEXT }, { "number", COLUMN_NUMBER },
                { "text", COLUMN_TEXT });
    return sync->source != NULL;
}

static void add_counts(struct sync *sync, table_t *result)
{
    for (const struct sync_count *count = sync_count_list; count->name; count++)
        ADD_ROW(result, value_text("count"), value_text(count->name),
                value_quantity(*sync_count_of(sync, count)), value_unknown());
}

bool remote_sync_begin(const struct request *request, table_t *result, GError **error)
{
    struct sync sync;

    if (!open_sync(request, &sync, result, error) ||
        !take_count(request->params, "since", &sync.since, error))
        return false;
    sync.rereads = params_has(request->params, "reread");
    bool is_found = sync_find_bookmark(&sync, error);
    ADD_ROW(result, value_text("since"), value_unknown(), value_quantity(sync.bookmark.since),
            value_unknown());
    ADD_ROW(result, value_text("until"), value_unknown(), value_quantity(sync.bookmark.until),
            value_text(sync.bookmark.files));
    g_free(sync.bookmark.files);
    return is_found;
}

bool remote_sync_history(const struct request *request, table_t *result, GError **error)
{
    const params_t *params = request->params;
    struct sync sync;

    if (!open_sync(request, &sync, result, error) || !need(params, "since", error) ||
        !need(params, "until", error) || !take_count(params, "since", &sync.bookmark.since, error) ||
        !take_count(params, "until", &sync.bookmark.until, error))
        return false;
    sync.bookmark.files = (char *)params_get(params, "files");
    batch_t *batch =
        naming_open_wire_batch(sync.store, params_get(params, "runs"), sync_cluster(&sync), error);
    bool is_stored = batch && sync_store_history(batch, &sync, error);
    add_counts(&sync, result);
    return is_stored;
}

bool remote_sync_queue(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(GArray) capacities = g_array_new(FALSE, FALSE, sizeof(struct capacity));
    g_autoptr(GHashTable) said_lost = g_hash_table_new(NULL, NULL);
    g_autoptr(zone_t) zone = site_zone(request);
    struct sync sync;

    if (!open_sync(request, &sync, result, error))
        return false;
    g_autoptr(snapshot_t) queue =
        wire_queue_unpack(params_get(request->params, "runs"), sync_cluster(&sync), capacities, error);
    sync.history.options.zone = zone;
    sync.said_lost = said_lost;
    sync.actions = result;
    bool is_stored = queue && sync_find_bookmark(&sync, error) && sync_store_queue(&sync, queue, error) &&
                     sync_enforce(&sync, queue, error) && sync_store_capacities(&sync, capacities, error);
    g_free(sync.bookmark.files);
    add_counts(&sync, result);
    return is_stored;
}

/* The scheduler's half. */
struct sending {
    struct sync *sync;
    const struct remote *remote;
};

static void set_number(params_t *params, const char *name, int64_t number)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);

    params_set(params, name, text);
}

static bool is_kind(const struct value *row, const char *kind)
{
    return value_compare(row[KIND], value_text(kind)) == 0;
}

static const char *text_in(struct value value)
{
    return value.kind == VALUE_TEXT ? value.text : NULL;
}

/* Passes the server's complaints on, and adds up its counts. */
static table_t *ask(const struct sending *sending, const char *operation, params_t *params, GError **error)
{
    struct sync *sync = sending->sync;
    g_autoptr(table_t) answer = table_new();

    params_set(params, "cluster", sync_cluster(sync));
    params_set(params, "scheduler", sync->source->name);
    if (sync->is_forced)
        params_set(params, "force", "true");
    if (!sending->remote->ask(operation, params, answer, sending->remote->data, error) ||
        !table_has_shape(answer, 2, CELLS, error))
        return NULL;
    /* The server does not remember which lost jobs it has named. */
    for (size_t i = 0; i < answer->notes->len; i++)
        if (!strstr(answer->notes->pdata[i], " lost") ||
            g_hash_table_add(sync->said_lost, GUINT_TO_POINTER(g_str_hash(answer->notes->pdata[i]))))
            sync_say(sync, "%s", (const char *)answer->notes->pdata[i]);
    for (size_t i = 0; i < table_rows(answer); i++)
        for (const struct sync_count *count = sync_count_list;
             is_kind(table_row(answer, i), "count") && count->name; count++)
            if (g_strcmp0(text_in(table_row(answer, i)[NAME]), count->name) == 0)
                *sync_count_of(sync, count) += table_row(answer, i)[NUMBER].integer;
    return g_steal_pointer(&answer);
}

static bool find_bookmark(const struct sending *sending, GError **error)
{
    struct sync *sync = sending->sync;
    g_autoptr(params_t) params = params_new();

    if (is_known(sync->since))
        set_number(params, "since", sync->since);
    if (sync->rereads)
        params_set(params, "reread", "true");
    g_autoptr(table_t) answer = ask(sending, "sync-begin", params, error);
    if (answer)
        sync->bookmark =
            (struct bookmark){ table_row(answer, 0)[NUMBER].integer, table_row(answer, 1)[NUMBER].integer,
                               g_strdup(text_in(table_row(answer, 1)[TEXT])) };
    return answer != NULL;
}

static bool send_history(batch_t *delivered, void *data, GError **error)
{
    const struct sending *sending = data;
    const struct sync *sync = sending->sync;
    g_autoptr(batch_t) batch = delivered;
    g_autoptr(params_t) params = params_new();
    g_autofree char *wire_batch = wire_batch_pack(batch);

    sync->progress(batch->progress, batch->runs->len, sync->data);
    params_set(params, "runs", wire_batch);
    set_number(params, "since", sync->bookmark.since);
    set_number(params, "until", sync->bookmark.until);
    if (sync->bookmark.files)
        params_set(params, "files", sync->bookmark.files);
    g_autoptr(table_t) answer = ask(sending, "sync-history", params, error);
    return answer != NULL;
}

/* The server names a job by its place in the queue that it was sent, so it can have no other one touched. */
static void run_scheduler_actions(struct sync *sync, const snapshot_t *queue, const table_t *actions)
{
    for (size_t i = 0; i < table_rows(actions); i++) {
        const struct value *row = table_row(actions, i);
        if (is_kind(row, "hold") && row[NUMBER].kind == VALUE_INTEGER &&
            (uint64_t)row[NUMBER].integer < queue->jobs->len)
            sync_set_hold(sync, snapshot_job(queue, (size_t)row[NUMBER].integer), text_in(row[TEXT]));
        g_autoptr(batch_t) missing =
            is_kind(row, "look-up") ? wire_batch_unpack(text_in(row[TEXT]), NULL) : NULL;
        if (missing)
            sync_look_up(sync, missing->runs);
    }
}

static bool send_queue(const struct sending *sending, GError **error)
{
    struct sync *sync = sending->sync;
    g_autoptr(snapshot_t) queue = snapshot_new(sync_cluster(sync));
    g_autoptr(params_t) params = params_new();

    if (!sync->source->read_queue(&sync->history, queue, error))
        return false;
    g_autoptr(GArray) capacities = sync_read_capacities(sync);
    g_autofree char *wire_batch = wire_queue_pack(queue, capacities);
    params_set(params, "runs", wire_batch);
    g_autoptr(table_t) actions = ask(sending, "sync-queue", params, error);
    if (actions)
        run_scheduler_actions(sync, queue, actions);
    return actions != NULL;
}

bool remote_sync_pass(struct sync *sync, const struct remote *remote, GError **error)
{
    struct sending sending = { sync, remote };

    sync->counts = (struct sync_counts){ 0 };
    sync->history.deliver = send_history;
    sync->history.data = &sending;
    bool is_done = find_bookmark(&sending, error) &&
                   sync->source->read_history(&sync->history, &sync->bookmark, error) &&
                   send_history(batch_new("the history"), &sending, error) && send_queue(&sending, error);
    g_clear_pointer(&sync->bookmark.files, g_free);
    sync->history.data = NULL;
    return is_done;
}
