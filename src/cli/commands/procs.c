/* `procs` asks the store or a server. With --file, it first tries to sum the logs as it reads them. */
#include "cli/output.h"
#include "cli/query.h"
#include "features/procs/operations.h"
#include "features/procs/stream.h"

static struct feed start_reading(const struct pacct_needs *needs, void *logs)
{
    log_feed_sum_processes(logs, needs);
    return log_feed_start(logs);
}

static bool sum_while_reading(struct invocation *call, log_feed_t *logs, table_t *result)
{
    const struct proc_stream_logs source = {
        .count = log_feed_count_files(logs),
        .start = start_reading,
        .tell = say_text,
        .data = logs,
    };

    return proc_stream_sum(&source, call->options, call->config, result);
}

static bool run(struct invocation *call, GError **error)
{
    return query_print(call, sum_while_reading, error);
}

const struct command procs_command = {
    .name = "procs",
    .operands = "[--file PATH...]",
    .operation = &procs_operation,
    .options = { output_options, query_options, log_options },
    .run = run,
};
