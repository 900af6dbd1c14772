#include "server/answer.h"

#include "core/encode.h"
#include "core/text.h"
#include "server/wire_table.h"

#define LARGEST_ANSWER ((size_t)(256 * MIB))

struct writing {
    struct answer *answer;
    store_t *store;
    zone_t *zone;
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

static void write_rows(const table_t *table, void *data)
{
    const struct writing *writing = data;
    const struct answer *answer = writing->answer;

    if (answer->form == ANSWER_WIRE)
        wire_append_rows(answer->body, table);
    for (size_t row = 0; answer->form != ANSWER_WIRE && row < table_rows(table); row++) {
        if (answer->form == ANSWER_TEXT)
            append_text_row(answer->body, table, table_row(table, row));
        else
            encode_json_row(g_string_append(answer->body, answer->body->len ? ",\n" : ""), table,
                            table_row(table, row), writing->zone);
    }
}

static void drain_rows(const table_t *table, void *data)
{
    const struct writing *writing = data;

    write_rows(table, data);
    if (writing->answer->body->len > LARGEST_ANSWER)
        store_fail(writing->store, "the answer is over the server's limit of 256 MiB; ask for less");
}

void answer_request(struct answer *answer, const struct operation *operation, const struct request *request)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(table_t) result = table_new();
    g_autoptr(zone_t) zone =
        answer->form == ANSWER_JSON ? zone_open(params_get(request->params, "tz"), &error) : NULL;
    struct writing writing = { answer, request->store, zone };

    result->drain = drain_rows;
    result->drain_data = &writing;
    if (error || !operation_call(operation, request, result, &error)) {
        answer_error(answer, wire_status_of(error), error->message);
        return;
    }
    answer->status = 200;
    write_rows(result, &writing);
    if (answer->form == ANSWER_JSON)
        g_string_append(g_string_prepend(answer->body, "[\n"), "\n]\n");
    if (answer->form == ANSWER_WIRE) {
        g_autoptr(GString) head = g_string_new(NULL);
        wire_append_head(head, result);
        g_string_prepend(answer->body, head->str);
    }
}

void answer_error(struct answer *answer, int status, const char *message)
{
    g_autoptr(table_t) table = table_new();
    const struct value row[] = { value_text(message) };

    answer->status = status;
    g_string_truncate(answer->body, 0);
    table_add_column(table, (struct column){ "error", COLUMN_TEXT });
    if (answer->form == ANSWER_JSON)
        encode_json_row(answer->body, table, row, NULL);
    else
        append_text_row(answer->body, table, row);
}

const char *answer_content_type(const struct answer *answer)
{
    if (answer->form == ANSWER_JSON)
        return "application/json";
    return answer->form == ANSWER_WIRE && answer->status == 200 ? WIRE_TABLE_TYPE
                                                                : "text/plain; charset=utf-8";
}
