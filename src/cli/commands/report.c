/* `corehour report` asks the store, a server, or with --file the logs themselves. */
#include "cli/output.h"
#include "cli/query.h"
#include "features/report/operations.h"

static bool run(struct invocation *call, GError **error)
{
    return query_print(call, NULL, error);
}

const struct command report_command = {
    .name = "report",
    .operands = "[--file PATH...]",
    .operation = &report_operation,
    .options = { output_options, query_options, log_options },
    .run = run,
};
