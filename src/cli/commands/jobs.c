#include "features/report/jobs.h"
#include "cli/call.h"
#include "cli/output.h"
#include "cli/unstored.h"
#include "features/report/selection.h"

static const struct parameter sacct_options[] = {
    { "parsable2", NULL, "separate the values with |, as sacct does", 'P' },
    { "parsable", NULL, "the same, with a | at the end", 'p' },
    { 0 },
};

static bool run(struct invocation *call, GError **error)
{
    if (!params_has(call->options, "file") && !params_has(call->options, "help-fields"))
        unstored_deliver(call);
    return call_query(call, "jobs", error);
}

const struct command jobs_command = {
    "jobs",
    "[--file PATH...]",
    "List jobs and their steps, with sacct's options",
    "  corehour jobs -u alice -S 7d\n"
    "  corehour jobs -X -s f,to,oom -o JobID,User,State,Elapsed,MaxRSS,mem_eff\n"
    "  corehour jobs -j 1234 --long\n",
    { jobs_parameters, selection_parameters, output_options, sacct_options, query_options, log_options },
    run,
};
