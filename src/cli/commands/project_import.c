/* `project import` reads its files on the user's machine, and sends their text. */
#include "cli/output.h"
#include "cli/plain_call.h"
#include "features/projects/operations.h"

static bool run(struct invocation *call, GError **error)
{
    const bool follows_includes = false;

    return plain_call_with_files(call, follows_includes, error);
}

const struct command project_import_command = {
    .name = "project import",
    .operation = &project_import_operation,
    .options = { field_options, output_options },
    .run = run,
};
