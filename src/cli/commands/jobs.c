/* `jobs` asks the store, a server, or with --file the logs themselves. It also prints as sacct does. */
#include "cli/output.h"
#include "cli/query.h"
#include "cli/unstored.h"
#include "features/report/operations.h"

static const struct parameter sacct_options[] = {
    { "parsable2", NULL, "separate the values with |, as sacct does", .letter = 'P' },
    { "parsable", NULL, "the same, with a | at the end", .letter = 'p' },
    { 0 },
};

static bool run(struct invocation *call, GError **error)
{
    /* What `corehour run` could not store at the time should be in the listing. */
    if (!params_has(call->options, "file") && !params_has(call->options, "help-fields"))
        unstored_deliver(call);
    return query_print(call, NULL, error);
}

const struct command jobs_command = {
    .name = "jobs",
    .operands = "[--file PATH...]",
    .operation = &jobs_operation,
    .options = { output_options, sacct_options, query_options, log_options },
    .run = run,
};
