/* `share simulate` runs its operation on the store, on logs or on a scenario, and can write a page of it. */
#include "base/embedded.h"
#include "cli/plain_call.h"
#include "cli/query.h"
#include "cli/text_files.h"
#include "features/share/operations.h"
#include "model/shape.h"
#include "render/encode.h"
#include "render/web_page.h"

#define FIELDS_FOR_PEOPLE                                                                                    \
    "policy,name,owned,delivered,lockout_hours,wait_hours,max_wait_hours,jobs,utilisation"
#define FIELDS_FOR_PROGRAMS FIELDS_FOR_PEOPLE ",parent,capacity,days"

static const struct parameter simulate_options[] = {
    { "file", "PATH", "replay this log or folder instead of the store; may be repeated", .letter = 'f',
      .is_repeatable = true },
    { "html", "FILE", "also write one self-contained page with charts",
      .excludes = "csv json noheader fields", .excludes_if = "-" },
    { 0 },
};

/* Returns the page for a table that was asked for with the parameter "history". The caller frees it. */
static char *simulation_page(const table_t *table)
{
    g_autoptr(GString) state = g_string_new("{\"rows\":[");
    g_autoptr(json_t) notes = json_array();

    for (size_t i = 0; i < table_rows(table); i++) {
        if (i > 0)
            g_string_append_c(state, ',');
        encode_json_row(state, table, table_row(table, i), NULL);
    }
    for (size_t i = 0; i < table->notes->len; i++)
        json_array_append_new(notes, json_text(table->notes->pdata[i]));
    g_autofree char *listed = json_dumps(notes, JSON_COMPACT);
    g_string_append_printf(state, "],\"notes\":%s}", listed);
    return web_page(embedded_file("web/simulation.html"), embedded_file("web/simulation.js"), state->str, 0);
}

/* A scenario needs neither the site's store nor its server. */
static bool play_scenario(struct invocation *call, table_t *table, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (call->operands[1])
        return fail(error, ERROR_USAGE, "name one scenario; to replay logs, put --file before them");
    if (!query_refuse_log_options(call, error) || !text_file_append(call->operands[0], text, error))
        return false;
    params_set(call->options, "text", text->str);
    g_autoptr(store_t) store = store_open_scratch(error);
    if (!store)
        return false;
    if (call_operation(call, store, "share-simulate", NULL, table, error))
        return true;
    if (error_is(*error, ERROR_INPUT))
        g_prefix_error(error, "%s: ", call->operands[0]);
    return false;
}

static bool run(struct invocation *call, GError **error)
{
    const char *page = params_get(call->options, "html");
    bool has_scenario = call->operands[0] && !params_has(call->options, "file");
    g_autoptr(table_t) table = table_new();
    bool is_for_people;

    if (!output_check(call, &is_for_people, error))
        return false;
    if (is_for_people)
        params_set(call->options, "indent", "true");
    if (page)
        params_set(call->options, "history", "true");
    bool is_done = has_scenario ? play_scenario(call, table, error) : query_ask(call, table, error);
    if (!is_done)
        return false;
    if (call->status == STATUS_FAILED)
        return true;
    if (page) {
        g_autofree char *html = simulation_page(table);
        if (!output_write_page(html, page, error))
            return false;
        if (g_str_equal(page, "-"))
            return true;
    }
    table->has_sections = true;
    return plain_show(call, table, is_for_people ? FIELDS_FOR_PEOPLE : FIELDS_FOR_PROGRAMS, error);
}

const struct command share_simulate_command = {
    .name = "share simulate",
    .operation = &share_simulate_operation,
    .options = { simulate_options, log_options, field_options, output_options },
    .run = run,
};
