#include "server/answer.h"

#include "base/text.h"
#include "features/admin/metrics.h"
#include "render/encode.h"
#include "render/wire_table.h"

#include <string.h>

#define LARGEST_ANSWER ((size_t)(256 * MIB))
#define LONGEST_NOTES 3000 /* as a header; a proxy may take no more than 4 KiB of those */

#define PLAIN_TEXT "text/plain; charset=utf-8"

static const char *const content_types[] = {
    [ANSWER_JSON] = "application/json",
    [ANSWER_CSV] = "text/csv; charset=utf-8",
    [ANSWER_TEXT] = PLAIN_TEXT,
    [ANSWER_WIRE] = WIRE_TABLE_TYPE,
    [ANSWER_METRICS] = "text/plain; version=0.0.4; charset=utf-8",
};

struct writing {
    GString *body;
    enum answer_form form;
    store_t *store;
    zone_t *zone;
    const char *metric; /* the last that was written */
};

/* For hooks in languages with no JSON: the columns of text, with tabs between them. */
static void append_text_row(GString *out, const table_t *table, const struct value *row)
{
    size_t written = 0;

    for (size_t i = 0; i < table->columns->len; i++) {
        if (table_column(table, i)->type != COLUMN_TEXT)
            continue;
        g_string_append(out, written++ ? "\t" : "");
        text_append_printable(out, row[i].kind == VALUE_TEXT ? row[i].text : "", NULL);
    }
    g_string_append_c(out, '\n');
}

/* Bytes that are no UTF-8 become escapes, so that two names never fall into one series. */
static void append_label_value(GString *out, const char *text)
{
    for (const char *valid_end; *text; text = valid_end + !!*valid_end) {
        g_utf8_validate(text, -1, &valid_end);
        for (; text < valid_end; text++) {
            if (strchr("\\\"\n", *text))
                g_string_append_c(out, '\\');
            g_string_append_c(out, *text == '\n' ? 'n' : *text);
        }
        if (*valid_end)
            g_string_append_printf(out, "\\\\x%02x", (unsigned char)*valid_end);
    }
}

static void append_series(struct writing *writing, const table_t *table, const struct value *row)
{
    const char *name = g_intern_string(row[METRIC_NAME].text);
    GString *out = writing->body;
    size_t labels = 0;

    if (name != writing->metric)
        g_string_append_printf(out, "# HELP %s %s\n# TYPE %s gauge\n", name, metrics_help(name), name);
    writing->metric = name;
    g_string_append(out, name);
    for (size_t i = METRIC_CLUSTER; i < METRIC_VALUE; i++) {
        if (row[i].kind != VALUE_TEXT)
            continue;
        g_string_append_printf(out, "%c%s=\"", labels++ ? ',' : '{', table_column(table, i)->name);
        append_label_value(out, row[i].text);
        g_string_append_c(out, '"');
    }
    g_string_append_printf(out, "%s %.15g\n", labels ? "}" : "", row[METRIC_VALUE].real);
}

static void write_rows(const table_t *table, struct writing *writing)
{
    GString *body = writing->body;

    if (writing->form == ANSWER_WIRE)
        wire_append_rows(body, table);
    if (writing->form == ANSWER_CSV && body->len == 0)
        encode_csv_row(body, table, NULL, writing->zone);
    for (size_t i = 0; writing->form != ANSWER_WIRE && i < table_rows(table); i++) {
        const struct value *row = table_row(table, i);
        if (writing->form == ANSWER_TEXT)
            append_text_row(body, table, row);
        else if (writing->form == ANSWER_METRICS)
            append_series(writing, table, row);
        else if (writing->form == ANSWER_CSV)
            encode_csv_row(body, table, row, writing->zone);
        else
            encode_json_row(g_string_append(body, body->len ? ",\n" : ""), table, row, writing->zone);
    }
}

static void drain_rows(const table_t *table, void *data)
{
    struct writing *writing = data;

    write_rows(table, writing);
    if (writing->body->len > LARGEST_ANSWER)
        store_fail(writing->store, "the answer is over the server's limit of 256 MiB; ask for less");
}

/* What the command line says on standard error, a line each. */
static void add_notes(struct answer *answer, const table_t *result)
{
    g_autoptr(GString) notes = g_string_new(NULL);

    for (size_t i = 0; i < result->notes->len; i++) {
        g_autofree char *valid = g_utf8_make_valid(result->notes->pdata[i], -1);
        g_autofree char *escaped = g_uri_escape_string(valid, " ,;:`'", FALSE);
        if (notes->len + strlen(escaped) < LONGEST_NOTES)
            g_string_append_printf(notes, "%s%s", notes->len ? "%0A" : "", escaped);
    }
    if (notes->len > 0)
        answer_add_header(answer, "Corehour-Notes", notes->str);
}

void answer_request(struct answer *answer, enum answer_form form, const struct operation *operation,
                    const struct request *request)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(table_t) result = table_new();
    g_autoptr(zone_t) zone = form <= ANSWER_CSV ? zone_open(params_get(request->params, "tz"), &error) : NULL;
    struct writing writing = { answer->body, form, request->store, zone };

    result->drain = drain_rows;
    result->drain_data = &writing;
    if (error || !operation_call(operation, request, result, &error)) {
        /* What an import or a sync has said so far explains why it stopped. */
        const char *last_said = result->notes->len && operation->transaction == WRITES_IN_BATCHES
                                    ? result->notes->pdata[result->notes->len - 1]
                                    : NULL;
        if (last_said)
            g_prefix_error(&error, "%s. ", last_said);
        answer_error(answer, form, wire_status_of(error), error->message);
        return;
    }
    answer->status = 200;
    answer->content_type = content_types[form];
    write_rows(result, &writing);
    if (form == ANSWER_JSON)
        g_string_append(g_string_prepend(answer->body, "[\n"), "\n]\n");
    if (form <= ANSWER_CSV)
        add_notes(answer, result);
    if (form == ANSWER_WIRE) {
        g_autoptr(GString) head = g_string_new(NULL);
        wire_append_head(head, result);
        g_string_prepend(answer->body, head->str);
    }
}

void answer_error(struct answer *answer, enum answer_form form, int status, const char *message)
{
    g_autoptr(table_t) table = table_new();
    const struct value row[] = { value_text(message) };

    answer->status = status;
    answer->content_type = form == ANSWER_JSON ? content_types[form] : PLAIN_TEXT;
    g_string_truncate(answer->body, 0);
    table_add_column(table, (struct column){ "error", COLUMN_TEXT });
    if (form == ANSWER_JSON)
        encode_json_row(answer->body, table, row, NULL);
    else
        append_text_row(answer->body, table, row);
    g_free(answer->remark);
    answer->remark = g_strdup(message);
}
