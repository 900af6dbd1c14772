#include "schedulers/history_reader.h"

#define MAX_NOTES 100 /* for one batch */

struct gathering {
    const struct history_request *request;
    const struct history_text *text;
    batch_t *batch;
    GError *failure;
};

static bool take(const struct run *record, void *data)
{
    struct gathering *gathering = data;
    const struct history_request *request = gathering->request;
    struct run copy = *record;

    if (!gathering->text->keeps(&copy, gathering->text->data))
        return true;
    if (batch_is_full(gathering->batch, &copy)) {
        request->deliver(gathering->batch, request->data, &gathering->failure);
        gathering->batch = batch_new(gathering->text->source);
    }
    batch_add(gathering->batch, &copy);
    return !gathering->failure;
}

static void note(size_t line, const char *message, bool is_loss, void *data)
{
    batch_t *batch = ((struct gathering *)data)->batch;

    /* Line 0 is the text as a whole, and a quiet spell leaves that empty. */
    if (line == 0 && !is_loss)
        return;
    batch->skipped += is_loss;
    g_autofree char *text =
        g_strdup_printf("%s:%zu: %s: %s", batch->source, line, is_loss ? "skipped" : "warning", message);
    if (batch->notes->len < MAX_NOTES)
        batch_add_note(batch, text);
}

batch_t *history_read(const struct history_request *request, const struct history_text *text, GError **error)
{
    struct gathering gathering = { request, text, batch_new(text->source) };
    const struct sink sink = { take, note, &gathering };
    g_autoptr(GError) unreadable = NULL;

    if (format_read_as(text->format, text->input, &request->options, &sink, &unreadable) &&
        !gathering.failure)
        return gathering.batch;
    if (gathering.failure)
        g_propagate_error(error, gathering.failure);
    else
        g_propagate_prefixed_error(error, g_steal_pointer(&unreadable), "%s: ", text->source);
    batch_free(gathering.batch);
    return NULL;
}
