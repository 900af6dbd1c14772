/* `corehour doctor`: what works on this machine, what does not, and how to mend it. */
#include "cli/output.h"
#include "cli/scheduler_choice.h"
#include "monitor/checkup.h"

static bool run_doctor(struct invocation *call, GError **error)
{
    g_autoptr(table_t) table = table_new();
    g_autoptr(output_t) output = output_open(call, table, error);
    g_autoptr(GError) trouble = NULL;
    struct search search = { 0 };

    if (!output)
        return false;
    if (!choose_scheduler(call, &search, &trouble) && error_is(trouble, ERROR_USAGE))
        return fail(error, ERROR_USAGE, "%s", trouble->message);
    checkup_begin(table);
    checkup_watching(table, &search, trouble);
    output_finish(output);
    call->status = checkup_has_failures(table) ? STATUS_FAILED : STATUS_DONE;
    return true;
}

const struct command doctor_command = {
    "doctor",
    NULL,
    "Show what works on this machine, and why the rest does not",
    NULL,
    { scheduler_options, output_options },
    run_doctor,
};
