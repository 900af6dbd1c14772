/* `login` prints the new link alone. */
#include "cli/output.h"
#include "cli/print_secret.h"
#include "features/admin/operations.h"

static bool run(struct invocation *call, GError **error)
{
    return print_secret(call, "link", error);
}

const struct command login_command = {
    .name = "login",
    .operation = &login_operation,
    .options = { output_options },
    .run = run,
};
