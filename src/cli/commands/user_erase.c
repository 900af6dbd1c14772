/* `user erase` shows what it would do even when it exits with 4 for want of --yes. */
#include "cli/plain_call.h"
#include "features/admin/operations.h"

static bool run(struct invocation *call, GError **error)
{
    if (!plain_call(call, error))
        return false;
    if (!params_has(call->options, "yes"))
        call->status = STATUS_REFUSED;
    return true;
}

const struct command user_erase_command = {
    .name = "user erase",
    .operation = &user_erase_operation,
    .options = { field_options, output_options },
    .run = run,
};
