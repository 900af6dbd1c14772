#include "cli/plain_call.h"

#include "render/fields.h"

const struct parameter field_options[] = {
    { "fields", "LIST", "the columns to show", .type = PARAMETER_LIST, .letter = 'o' },
    { 0 },
};

bool plain_has_failure(const table_t *table)
{
    for (size_t row = 0; row < table_rows(table); row++) {
        struct value status = table_cell(table, row, "status");
        if (status.kind == VALUE_TEXT && g_str_equal(status.text, "failed"))
            return true;
    }
    return false;
}

bool plain_show(const struct invocation *call, const table_t *whole, const char *usual_fields, GError **error)
{
    g_autoptr(table_t) shown = table_new();
    g_autoptr(output_t) output = output_open(call, shown, error);
    const char *fields = params_get(call->options, "fields");

    if (!output ||
        !fields_pick(whole, fields ? fields : usual_fields, output_is_for_people(output), shown, error))
        return false;
    shown->has_sections = whole->has_sections && !fields;
    output_finish(output);
    return true;
}

bool plain_call(struct invocation *call, GError **error)
{
    const struct operation *operation = call->command->operation;
    g_autoptr(table_t) whole = table_new(), shown = table_new();
    g_autoptr(output_t) output = output_open(call, shown, error);
    g_autoptr(GError) failure = NULL;

    if (!output || !call_ask(call, operation->name, USUAL_TIMEOUT_MS, whole, error))
        return false;
    bool is_for_people = output_is_for_people(output);
    if (!fields_pick(whole, params_get(call->options, "fields"), is_for_people, shown, &failure)) {
        if (operation->transaction == READS)
            return fail(error, ERROR_USAGE, "%s", failure->message);
        /* The change is made, and a failure would invite the user to make it again. */
        table_add_note(whole, "done, but %s", failure->message);
        if (!fields_pick(whole, NULL, is_for_people, shown, error))
            return false;
    }
    output_finish(output);
    call->status = plain_has_failure(whole) ? STATUS_FAILED : STATUS_DONE;
    return true;
}
