/*
 * `admit` and `bank hold`, which a scheduler's hooks run when a job is submitted and when it starts. With
 * --hook they wait only for the hooks' timeout, and always print one line: the project, a tab and any
 * message.
 */
#include "base/text.h"
#include "cli/plain_call.h"
#include "features/bank/admission.h"
#include "features/bank/operations.h"

#include <stdio.h>

#define HOOK_TIMEOUT_MS 80

static const struct parameter hook_options[] = {
    { "hook", NULL, "for hooks: print PROJECT, a tab and any message, and exit 0 or 4 within 100 ms",
      .excludes = "csv json noheader fields" },
    { 0 },
};

static bool refuses_on_failure(const config_t *config)
{
    return g_strcmp0(config_get(config, "hooks", "on_failure"), "refuse") == 0 &&
           !admission_only_warns(config);
}

static void append_cell(GString *line, const table_t *table, const char *name)
{
    if (table_rows(table) > 0 && table_cell(table, 0, name).kind == VALUE_TEXT)
        text_append_printable(line, table_cell(table, 0, name).text, NULL);
}

static bool run(struct invocation *call, GError **error)
{
    if (!params_has(call->options, "hook"))
        return plain_call(call, error);

    const char *timeout = config_get(call->config, "hooks", "timeout_ms");
    g_autoptr(table_t) answer = table_new();
    g_autoptr(GError) failure = NULL;
    g_autoptr(GString) line = g_string_new(NULL);
    int64_t timeout_ms = HOOK_TIMEOUT_MS;

    if (timeout)
        parse_count(timeout, &timeout_ms);
    bool is_admitted = call_ask(call, call->command->operation->name, timeout_ms, answer, &failure);
    append_cell(line, answer, "project");
    g_string_append_c(line, '\t');
    append_cell(line, answer, "warning");
    if (error_is(failure, ERROR_REFUSED)) {
        text_append_printable(line, failure->message, NULL);
        call->status = STATUS_REFUSED;
    } else if (!is_admitted) {
        say("%s", failure->message);
        if (refuses_on_failure(call->config)) {
            g_string_append(line, "The accounting service is not answering. Try again in a few minutes.");
            call->status = STATUS_REFUSED;
        }
    }
    puts(line->str);
    return true;
}

const struct command admit_command = {
    .name = "admit",
    .operation = &admit_operation,
    .options = { hook_options, field_options, output_options },
    .run = run,
};

const struct command bank_hold_command = {
    .name = "bank hold",
    .operation = &bank_hold_operation,
    .options = { hook_options, field_options, output_options },
    .run = run,
};
