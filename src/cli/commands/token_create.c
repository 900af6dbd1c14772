/* `token create` prints the new token alone. */
#include "cli/output.h"
#include "cli/print_secret.h"
#include "features/admin/operations.h"

static bool run(struct invocation *call, GError **error)
{
    return print_secret(call, "token", error);
}

const struct command token_create_command = {
    .name = "token create",
    .operation = &token_create_operation,
    .options = { output_options },
    .run = run,
};
