/* `login` and `token create` give people the secret alone, ready for a browser or a file. */
#include "cli/plain_call.h"
#include "features/admin/operations.h"

#include <stdio.h>

static bool run(struct invocation *call, GError **error)
{
    const char *column = call->command->operation == &login_operation ? "link" : "token";
    g_autoptr(table_t) table = table_new();
    bool is_for_people;

    if (!output_check(call, &is_for_people, error) ||
        !call_ask(call, call->command->operation->name, USUAL_TIMEOUT_MS, table, error) ||
        !table_has_shape(table, 1, table->columns->len, error))
        return false;
    if (!is_for_people || table_cell(table, 0, column).kind != VALUE_TEXT)
        return plain_show(call, table, NULL, error);
    puts(table_cell(table, 0, column).text);
    output_say_notes(table);
    return true;
}

const struct command login_command = {
    .name = "login",
    .operation = &login_operation,
    .options = { output_options },
    .run = run,
};

const struct command token_create_command = {
    .name = "token create",
    .operation = &token_create_operation,
    .options = { output_options },
    .run = run,
};
