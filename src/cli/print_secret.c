#include "cli/print_secret.h"

#include "cli/output.h"
#include "cli/plain_call.h"

#include <stdio.h>

bool print_secret(struct invocation *call, const char *column, GError **error)
{
    g_autoptr(table_t) table = table_new();
    bool is_for_people;

    if (!plain_check_output(call, &is_for_people, error) ||
        !call_ask(call, call->command->operation->name, USUAL_TIMEOUT_MS, table, error) ||
        !table_has_shape(table, 1, table->columns->len, error))
        return false;
    if (!is_for_people || table_cell(table, 0, column).kind != VALUE_TEXT)
        return plain_show(call, table, NULL, error);
    puts(table_cell(table, 0, column).text);
    output_say_notes(table);
    return true;
}
