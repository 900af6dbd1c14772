#include "features/import/import.h"

#include "api/naming.h"
#include "codec/wire_batch.h"
#include "features/import/importer.h"
#include "features/import/operations.h"
#include "store/uploads.h"

#include <time.h>

#define MAX_NOTES 10000

/* A client sends its batches as the parts of an upload, which the store keeps until they are imported. */
#define UPLOAD_HELP "any text that is the same for all parts of one import"

/* Nobody can add to, or import, another's upload. */
static char *upload_of(const struct request *request)
{
    return g_strconcat(request->caller.user, "\n", params_get(request->params, "upload"), NULL);
}

static bool import_part(const struct request *request, table_t *result, GError **error)
{
    const char *wire_batch = params_get(request->params, "runs");
    g_autofree char *upload = upload_of(request);
    g_autoptr(batch_t) batch =
        naming_open_wire_batch(request->store, wire_batch, request->caller.cluster, error);

    if (!batch)
        return false;
    store_begin(request->store, BEGIN_IMPORT);
    uploads_add(request->store, upload, wire_batch, time(NULL));
    ADD_COLUMNS(result, { "runs", COLUMN_COUNT });
    ADD_ROW(result, value_quantity(batch->runs->len));
    return store_commit(request->store, error);
}

const struct operation import_part_operation = {
    .name = "import-part",
    .summary = "For `import`: send one part",
    .parameters = { PARAMETERS({ "upload", "KEY", UPLOAD_HELP, .is_required = true },
                               { "runs", "BATCH", "one part's packed records" }) },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES_IN_BATCHES,
    .run = import_part,
};

/* The feed of an upload's parts. */
struct unpacking {
    const struct request *request;
    table_t *result;
    int64_t parts;   /* that have been taken */
    GError *failure; /* why the feed has ended early */
};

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
    if (unpacking->failure || !wire_batch)
        return NULL;
    batch_t *batch =
        naming_open_wire_batch(store, wire_batch, unpacking->request->caller.cluster, &unpacking->failure);
    if (!batch)
        return NULL;
    if (unpacking->parts == 0)
        batch->starts_log = true;
    unpacking->parts++;
    return batch;
}

static void add_note(const char *message, void *data)
{
    table_t *result = ((struct unpacking *)data)->result;

    if (result->notes->len < MAX_NOTES)
        table_add_note(result, "%s", message);
}

static bool import_upload(const struct request *request, const struct import_settings *settings,
                          table_t *result, struct import_counts *counts, GError **error)
{
    struct unpacking unpacking = { .request = request, .result = result };
    const struct feed parts = { .next = next_part, .complain = add_note, .data = &unpacking };

    if (!params_text(request->params, "upload"))
        return fail(error, ERROR_USAGE, "the upload is missing; --help shows how to give it");
    if (!import_records(request, &parts, settings, counts, error)) {
        g_clear_error(&unpacking.failure);
        return false;
    }
    if (unpacking.failure) {
        g_propagate_error(error, unpacking.failure);
        return false;
    }
    /* The store drops parts that are a day old, and a step of its clock can make them so at any moment. */
    int64_t sent = params_number(request->params, "parts", 0);
    if (unpacking.parts < sent)
        return fail(error, ERROR_FAILED,
                    "the server had only %" G_GINT64_FORMAT " of this import's %" G_GINT64_FORMAT
                    " parts left, since a day has passed by its clock; run the import again",
                    unpacking.parts, sent);
    return true;
}

/* Imports the request's feed. A request that has none came through the server, and names an upload. */
static bool import(const struct request *request, table_t *result, GError **error)
{
    const struct import_settings settings = { .label = params_get(request->params, "logs"),
                                              .is_forced = params_has(request->params, "force") };
    struct import_counts counts;
    bool is_done = request->feed ? import_records(request, request->feed, &settings, &counts, error)
                                 : import_upload(request, &settings, result, &counts, error);

    if (!is_done)
        return false;
    ADD_COLUMNS(result, { "new", COLUMN_COUNT }, { "updated", COLUMN_COUNT }, { "unchanged", COLUMN_COUNT },
                { "skipped", COLUMN_COUNT }, { "logs_read", COLUMN_COUNT }, { "logs_failed", COLUMN_COUNT });
    if (counts.procs_new + counts.procs_restored + counts.procs_unchanged > 0)
        ADD_COLUMNS(result, { "processes_new", COLUMN_COUNT }, { "processes_restored", COLUMN_COUNT },
                    { "processes_unchanged", COLUMN_COUNT });
    /* The table takes as many of these as it has columns. */
    ADD_ROW(result, value_quantity(counts.new), value_quantity(counts.updated),
            value_quantity(counts.unchanged), value_quantity(counts.skipped),
            value_quantity(counts.logs_read), value_quantity(counts.logs_failed),
            value_quantity(counts.procs_new), value_quantity(counts.procs_restored),
            value_quantity(counts.procs_unchanged));
    return true;
}

const struct operation import_operation = {
    .name = "import",
    .summary = "For `import`: import the parts that have been sent",
    .parameters = { PARAMETERS(
        { "upload", "KEY", UPLOAD_HELP },
        { "parts", "N", "how many were sent; it fails if it finds fewer", .type = PARAMETER_COUNT },
        { "logs", "TEXT", "what `import --list` calls it" },
        { "force", NULL, "take runs that look like stored ones" }) },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES_IN_BATCHES,
    .run = import,
};

bool import_on_server(const struct endpoint *server, const struct feed *feed, const params_t *options,
                      table_t *result, GError **error)
{
    g_autofree char *upload = g_uuid_string_random();
    int64_t parts = 0;

    for (;;) {
        g_autoptr(batch_t) batch = feed->next(feed->data);
        if (!batch)
            break;
        g_autoptr(params_t) part = params_new();
        g_autoptr(table_t) receipt = table_new();
        g_autofree char *wire_batch = wire_batch_pack(batch);
        params_set(part, "upload", upload);
        params_set(part, "runs", wire_batch);
        if (!server->ask("import-part", part, receipt, server->data, error))
            return false;
        parts++;
    }

    g_autoptr(params_t) whole = params_new();
    params_set(whole, "upload", upload);
    params_set_number(whole, "parts", parts);
    params_set(whole, "logs", params_get(options, "logs"));
    if (params_has(options, "force"))
        params_set(whole, "force", "true");
    if (!server->ask("import", whole, result, server->data, error))
        return false;
    for (size_t i = 0; i < result->notes->len; i++)
        feed->complain(result->notes->pdata[i], feed->data);
    g_ptr_array_set_size(result->notes, 0);
    bool has_procs = result->columns->len > IMPORT_PROCS_NEW;
    return table_has_shape(result, 1, has_procs ? IMPORT_COLUMNS : IMPORT_PROCS_NEW, error);
}
