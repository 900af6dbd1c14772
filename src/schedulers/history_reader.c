#include "schedulers/history_reader.h"

#define MAX_NOTES 100 /* for one batch */

struct reader {
    const struct history_request *request;
    const struct history_text *text;
    batch_t *batch;  /* the one that is being filled */
    GError *failure; /* of a delivery */
};

static bool take(const struct run *record, void *data)
{
    struct reader *reader = data;
    const struct history_request *request = reader->request;
    struct run copy = *record;

    if (!reader->text->keeps(&copy, reader->text->data))
        return true;
    if (batch_is_full(reader->batch, &copy)) {
        request->deliver(reader->batch, request->data, &reader->failure);
        reader->batch = batch_new(reader->text->source);
    }
    batch_add(reader->batch, &copy);
    return !reader->failure;
}

static void note(size_t line, const char *message, bool is_loss, void *data)
{
    batch_t *batch = ((struct reader *)data)->batch;

    /* A warning for line 0 says that the text is empty, which it is whenever no job has ended. */
    if (line == 0 && !is_loss)
        return;
    if (is_loss)
        batch->skipped++;
    g_autofree char *text =
        g_strdup_printf("%s:%zu: %s: %s", batch->source, line, is_loss ? "skipped" : "warning", message);
    if (batch->notes->len < MAX_NOTES)
        batch_add_note(batch, text);
}

batch_t *history_read(const struct history_request *request, const struct history_text *text, GError **error)
{
    struct reader reader = { .request = request, .text = text, .batch = batch_new(text->source) };
    const struct sink sink = { .take = take, .note = note, .data = &reader };
    g_autoptr(GError) unreadable = NULL;

    if (format_read_as(text->format, text->input, &request->options, &sink, &unreadable) && !reader.failure)
        return reader.batch;
    if (reader.failure)
        g_propagate_error(error, reader.failure);
    else
        g_propagate_prefixed_error(error, g_steal_pointer(&unreadable), "%s: ", text->source);
    batch_free(reader.batch);
    return NULL;
}
