#include "features/procs/procs.h"
#include "cli/call.h"
#include "cli/output.h"
#include "features/procs/filters.h"
#include "features/procs/stream.h"

static bool run(struct invocation *call, GError **error)
{
    return call_query_quickly(call, "procs", procs_need_store(call->options) ? NULL : proc_stream_ask, error);
}

const struct command procs_command = {
    "procs",
    "[--file PATH...]",
    "Sum or list the processes that the kernel accounted for, on all nodes",
    "  corehour procs --by command --since 30d --top 20\n"
    "  corehour procs --job 1234\n"
    "  corehour procs --outside-jobs --host login1,login2\n"
    "  corehour procs --list --user alice --top 50 --file /var/log/account/pacct\n",
    { procs_parameters, proc_filter_parameters, selection_parameters, output_options, query_options,
      log_options },
    run,
};
