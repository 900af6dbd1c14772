#include "features/report/report.h"
#include "cli/call.h"
#include "cli/output.h"
#include "features/report/selection.h"

static bool run(struct invocation *call, GError **error)
{
    return call_query(call, "report", error);
}

const struct command report_command = {
    "report",
    "[--file PATH...]",
    "Sum usage by user, project, month or any other dimensions",
    "  corehour report --by user --top 10\n"
    "  corehour report --by month,project --since 2025 --until 2026 --csv\n"
    "  corehour report --by user --sort wasted_core_hours --file accounting.gz\n",
    { report_parameters, selection_parameters, output_options, query_options, log_options },
    run,
};
