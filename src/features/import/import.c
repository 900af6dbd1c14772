#include "client/remote.h"

#include "api/arguments.h"
#include "api/naming.h"
#include "codec/wire_batch.h"
#include "features/import/import.h"
#include "store/uploads.h"

#include <time.h>

#define MAX_NOTES 10000

const struct parameter upload_parameters[] = {
    { "upload", "KEY", "any text that is the same for all parts of one import" },
    { "runs", "PARCEL", "one part's records" },
    { "parts", "N", "how many were sent; it fails if it finds fewer" },
    { "logs", "TEXT", "what `import --list` calls it" },
    { "force", NULL, "take runs that look like stored ones" },
    { 0 },
};

/* Nobody can add to, or import, another's upload. */
static char *upload_of(const struct request *request)
{
    return g_strconcat(request->caller.user, "\n", params_get(request->params, "upload"), NULL);
}

bool remote_import_part(const struct request *request, table_t *result, GError **error)
{
    const char *wire_batch = params_get(request->params, "runs");
    g_autofree char *upload = upload_of(request);
    g_autoptr(batch_t) batch =
        need(request->params, "upload", error)
            ? naming_open_wire_batch(request->store, wire_batch, request->caller.cluster, error)
            : NULL;

    if (!batch)
        return false;
    store_begin(request->store, BEGIN_IMPORT);
    uploads_add(request->store, upload, wire_batch, time(NULL));
    ADD_COLUMNS(result, { "runs", COLUMN_COUNT });
    ADD_ROW(result, value_quantity(batch->runs->len));
    return store_commit(request->store, error);
}

struct unpacking {
    const struct request *request;
    table_t *result;
    size_t parts;
    GError *failure;
};

/* The store drops parts that are a day old, and a step of its clock can make them so at any moment. */
static void check_whole(struct unpacking *unpacking)
{
    const char *sent = params_get(unpacking->request->params, "parts");
    int64_t count;

    if (sent && parse_count(sent, &count) && (size_t)count > unpacking->parts)
        g_set_error(&unpacking->failure, COREHOUR_ERROR, ERROR_FAILED,
                    "the server had only %zu of this import's %s parts left, since a day has passed by its "
                    "clock; run the import again",
                    unpacking->parts, sent);
}

static batch_t *next_part(void *data)
{
    struct unpacking *unpacking = data;
    store_t *store = unpacking->request->store;
    g_autofree char *upload = upload_of(unpacking->request), *wire_batch = NULL;

    do {
        store_begin(store, BEGIN_IMPORT);
        g_free(wire_batch);
        wire_batch = uploads_take(store, upload);
        store_commit(store, &unpacking->failure);
    } while (store_retries(store, &unpacking->failure));
    if (unpacking->failure)
        return NULL;
    if (!wire_batch) {
        check_whole(unpacking);
        return NULL;
    }
    batch_t *batch =
        naming_open_wire_batch(store, wire_batch, unpacking->request->caller.cluster, &unpacking->failure);
    if (batch && unpacking->parts++ == 0)
        batch->starts_log = true;
    return batch;
}

static void add_note(const char *message, void *data)
{
    table_t *result = ((struct unpacking *)data)->result;

    if (result->notes->len < MAX_NOTES)
        table_add_note(result, "%s", message);
}

bool remote_import(const struct request *request, table_t *result, GError **error)
{
    struct unpacking unpacking = { request, result };
    struct request fed = *request;

    if (request->feed)
        return import_run(request, result, error);
    if (params_has(request->params, "standing"))
        return fail(error, ERROR_USAGE, "only sync makes a standing import");
    fed.feed = &(struct feed){ next_part, add_note, &unpacking };
    bool is_done = need(request->params, "upload", error) && import_run(&fed, result, error);
    if (unpacking.failure && is_done)
        g_propagate_error(error, unpacking.failure);
    else
        g_clear_error(&unpacking.failure);
    return is_done && !unpacking.failure;
}

bool remote_send_import(const struct remote *remote, const struct feed *feed, const params_t *options,
                        table_t *result, GError **error)
{
    g_autofree char *upload = g_uuid_string_random();
    g_autoptr(params_t) whole = params_new();
    size_t parts = 0;

    for (batch_t *next; (next = feed->next(feed->data)); parts++) {
        g_autoptr(batch_t) batch = next;
        g_autoptr(params_t) part = params_new();
        g_autoptr(table_t) receipt = table_new();
        g_autofree char *wire_batch = wire_batch_pack(batch);
        params_set(part, "upload", upload);
        params_set(part, "runs", wire_batch);
        if (!remote->ask("import-part", part, receipt, remote->data, error))
            return false;
    }
    g_autofree char *count = g_strdup_printf("%zu", parts);
    params_set(whole, "upload", upload);
    params_set(whole, "parts", count);
    params_set(whole, "logs", params_get(options, "logs"));
    if (params_has(options, "force"))
        params_set(whole, "force", "true");
    if (!remote->ask("import", whole, result, remote->data, error))
        return false;
    for (size_t i = 0; i < result->notes->len; i++)
        feed->complain(result->notes->pdata[i], feed->data);
    g_ptr_array_set_size(result->notes, 0);
    return table_has_shape(
        result, 1, result->columns->len > IMPORT_PROCS_NEW ? IMPORT_COLUMNS : IMPORT_PROCS_NEW, error);
}
