#include "support/history.h"

#include "features/operations.h"
#include "render/encode.h"
#include "schedulers/log_formats.h"

#include <string.h>

struct batches {
    GQueue queue;
    size_t most;
};

static bool take(const struct run *record, void *data)
{
    struct batches *batches = data;

    if (((batch_t *)g_queue_peek_tail(&batches->queue))->runs->len >= batches->most && !record->step)
        g_queue_push_tail(&batches->queue, batch_new("text"));
    batch_add(g_queue_peek_tail(&batches->queue), record);
    return true;
}

static void note(G_GNUC_UNUSED size_t line, G_GNUC_UNUSED const char *message, bool is_loss, void *data)
{
    ((batch_t *)g_queue_peek_tail(&((struct batches *)data)->queue))->skipped += is_loss;
}

static batch_t *next(void *batches)
{
    return g_queue_pop_head(batches);
}

static void complain(G_GNUC_UNUSED const char *message, G_GNUC_UNUSED void *data)
{
}

table_t *import_batches(store_t *store, GQueue *batches, bool is_forced)
{
    const struct feed feed = { next, complain, batches };
    g_autoptr(params_t) params = params_new();
    const struct request request = { store, { .is_administrator = true }, params, NULL, &feed };
    g_autoptr(GError) error = NULL;
    table_t *result = table_new();

    if (is_forced)
        params_set(params, "force", "true");
    operation_call(operation_named("import"), &request, result, &error);
    g_assert_no_error(error);
    return result;
}

table_t *import_text(store_t *store, const char *text, size_t length, const struct read_options *options,
                     size_t batch_records)
{
    struct batches batches = { G_QUEUE_INIT, batch_records };
    g_autoptr(input_t) input = input_from_memory(text, length, NULL);
    batch_t *first = batch_new("text");

    first->starts_log = true;
    g_queue_push_tail(&batches.queue, first);
    first->breaks_off = !input || !format_read(input, options, &(struct sink){ take, note, &batches }, NULL);
    return import_batches(store, &batches.queue, false);
}

table_t *ask(store_t *store, const char *user, const char *operation, const char *words, GError **error)
{
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) result = table_new();
    g_auto(GStrv) pairs = g_strsplit(words, " ", -1);
    const struct request request = { store, { user, !user }, params };

    for (char **pair = pairs; *pair; pair++) {
        char *value = strchr(*pair, '=');
        *value = '\0';
        params_set(params, *pair, value + 1);
    }
    return operation_call(operation_named(operation), &request, result, error) ? g_steal_pointer(&result)
                                                                               : NULL;
}

char *ask_csv(store_t *store, const char *operation, const char *words)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(table_t) table = ask(store, NULL, operation, words, &error);
    g_autoptr(zone_t) zone = zone_open("UTC", NULL);
    GString *csv = g_string_new(NULL);

    g_assert_no_error(error);
    for (size_t row = 0; table && row < table_rows(table); row++)
        encode_csv_row(csv, table, table_row(table, row), zone);
    return g_string_free(csv, FALSE);
}
