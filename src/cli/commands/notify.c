/* `notify` can repeat its operation, and `notice text` needs no store. */
#include "cli/plain_call.h"
#include "cli/repeat.h"
#include "features/notices/operations.h"
#include "features/outbox/texts.h"

#include <stdio.h>

/* A log should not list the mails that wait again in every pass. */
static void log_tries(const table_t *mails)
{
    for (size_t row = 0; row < table_rows(mails); row++) {
        const char *status = text_of_value(table_cell(mails, row, "status"));
        const char *kind = text_of_value(table_cell(mails, row, "kind"));
        const char *user = text_of_value(table_cell(mails, row, "user"));
        const char *detail = text_of_value(table_cell(mails, row, "detail"));
        if (g_strcmp0(status, "waits") != 0)
            say("%s to %s: %s", kind, user ? user : "the administrators", detail ? detail : status);
    }
    output_say_notes(mails);
}

static bool notify_once(struct invocation *call, void *data, GError **error)
{
    const bool *is_for_people = data;
    g_autoptr(table_t) mails = table_new();

    if (!call_ask(call, notify_operation.name, USUAL_TIMEOUT_MS, mails, error))
        return false;
    if (params_has(call->options, "every")) {
        log_tries(mails);
        return true;
    }
    call->status = plain_has_failure(mails) ? STATUS_FAILED : STATUS_DONE;
    if (*is_for_people && table_rows(mails) == 0) {
        table_add_note(mails, "there is nothing to send");
        output_say_notes(mails);
        return true;
    }
    /* A long subject would push the columns after it out of line. */
    return plain_show(call, mails,
                      *is_for_people ? "kind,user,project,status,subject,detail"
                                     : "kind,user,project,subject,status,detail",
                      error);
}

static bool run_notify(struct invocation *call, GError **error)
{
    int64_t interval;
    bool is_for_people;

    return output_check(call, &is_for_people, error) && repeat_read_interval(call, &interval, error) &&
           repeat_make(call, NULL, interval, notify_once, &is_for_people, error);
}

const struct command notify_command = {
    .name = "notify",
    .operation = &notify_operation,
    .options = { PARAMETERS(
                     { "every", "TIME", "go on, with a pass this often, such as 5m", .excludes = "dry-run" }),
                 field_options, output_options },
    .run = run_notify,
};

static bool show_text(struct invocation *call, GError **error)
{
    const char *name = params_get(call->options, "name");
    g_autoptr(GPtrArray) names = texts_names();

    if (name && !texts_built_in(name))
        return fail(error, ERROR_NOT_FOUND, "there is no text \"%s\"; `corehour notice text` lists them",
                    name);
    if (name)
        fputs(texts_built_in(name), stdout);
    for (size_t i = 0; !name && i < names->len; i++)
        puts(names->pdata[i]);
    return true;
}

const struct command notice_text_command = {
    .name = "notice text",
    .summary = "List the texts of notices, or print one as a start for the site's own",
    .operands = "[NAME]",
    .examples = "  corehour notice text low_balance\n",
    .options = { PARAMETERS({ "name", "NAME", "the text", .is_operand = true }) },
    .run = show_text,
};
