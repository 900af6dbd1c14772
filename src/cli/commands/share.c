/* `share` shows people an indented tree, and fewer columns than programs get. */
#include "cli/plain_call.h"
#include "features/share/operations.h"

#define FIELDS_FOR_PEOPLE "name,share,usage,owed,entitled,target,running,waiting"

static bool run(struct invocation *call, GError **error)
{
    g_autoptr(table_t) table = table_new();
    bool is_for_people;

    if (!output_check(call, &is_for_people, error))
        return false;
    if (is_for_people)
        params_set(call->options, "indent", "true");
    if (!call_ask(call, "share", USUAL_TIMEOUT_MS, table, error))
        return false;
    return plain_show(call, table, is_for_people ? FIELDS_FOR_PEOPLE : NULL, error);
}

const struct command share_command = {
    .name = "share",
    .operation = &share_operation,
    .options = { field_options, output_options },
    .run = run,
};
