/* `bank refund` shows the list of a refund in bulk even when it exits with 4 for want of --yes. */
#include "features/billing/refund.h"

#include "cli/plain_call.h"
#include "features/billing/operations.h"

#define FIELDS_FOR_PEOPLE "cluster,job,user,project,state,end,charged,refunded,refund"

static bool has_status(const table_t *answer, const char *status)
{
    return table_rows(answer) > 0 && g_strcmp0(text_of_value(table_cell(answer, 0, "status")), status) == 0;
}

static bool run(struct invocation *call, GError **error)
{
    const bool is_for_one = params_has(call->options, "job");
    g_autoptr(table_t) answer = table_new();
    g_autoptr(GError) failure = NULL;
    bool is_for_people;

    if (is_for_one && !params_has(call->options, "dry-run"))
        return plain_call(call, error);
    if (!output_check(call, &is_for_people, error) ||
        !call_ask(call, bank_refund_operation.name, USUAL_TIMEOUT_MS, answer, error))
        return false;
    call->status = has_status(answer, REFUND_UNCONFIRMED) ? STATUS_REFUSED : STATUS_DONE;
    if (plain_show(call, answer, is_for_people && !is_for_one ? FIELDS_FOR_PEOPLE : NULL, &failure))
        return true;
    if (!has_status(answer, REFUND_MADE))
        return fail(error, ERROR_USAGE, "%s", failure->message);
    /* The refund is made, and a failure would say otherwise. */
    say("done, but %s", failure->message);
    output_say_notes(answer);
    return true;
}

const struct command bank_refund_command = {
    .name = "bank refund",
    .operation = &bank_refund_operation,
    .options = { field_options, output_options },
    .run = run,
};
