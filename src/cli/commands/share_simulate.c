/* `share simulate` runs its operation on the store, on logs or on a scenario, and can write a page of it. */
#include "cli/output.h"
#include "cli/plain_call.h"
#include "cli/query.h"
#include "cli/simulation_page.h"
#include "features/share/operations.h"
#include "store/store.h"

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

/* A scenario needs neither the site's store nor its server. */
static bool play_scenario(struct invocation *call, table_t *table, GError **error)
{
    if (call->operands[1])
        return fail(error, ERROR_USAGE, "name one scenario; to replay logs, put --file before them");
    for (const struct parameter *option = log_options; option->name; option++)
        if (params_has(call->options, option->name))
            return fail(error, ERROR_USAGE, "--%s is for reading a log with --file", option->name);
    if (!plain_read_files(call, error))
        return false;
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

    if (!plain_check_output(call, &is_for_people, error))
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
