/* `corehour doctor`: what works on this machine, what does not, and how to mend it. */
#include "cli/agent_checkup.h"
#include "cli/call.h"
#include "cli/output.h"
#include "cli/scheduler_choice.h"
#include "cli/store_checkup.h"
#include "watch/checkup.h"

#define TIMEOUT_MS 5000

/* Warns of GPUs that have no price. Most users have no store, and then there is nothing to say. */
static void check_rates(const struct invocation *call, table_t *table)
{
    g_autoptr(table_t) unpriced = table_new();

    if (!call_ask(call, "rate-check", TIMEOUT_MS, unpriced, NULL))
        return;
    for (size_t i = 0; i < table_rows(unpriced); i++) {
        const char *cluster = table_row(unpriced, i)[0].text;
        const char *partition = table_row(unpriced, i)[1].text;
        checkup_add(table, "rates", CHECK_WARNING,
                    "GPUs are in use but free on %s%s%s; `corehour rate set --per-gpu-hour` prices them",
                    cluster, partition ? ", partition " : "", partition ? partition : "");
    }
}

static bool could_share(const struct invocation *call)
{
    g_autoptr(table_t) answer = table_new();

    return call_ask(call, "share-check", TIMEOUT_MS, answer, NULL) && table_rows(answer) > 0;
}

/* Checks the scheduler's settings for `share apply`, but only at a site that could use it. */
static void check_order(const struct invocation *call, const struct scheduler *scheduler, table_t *table)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) failure = NULL;

    if (!scheduler || !scheduler->control || !could_share(call))
        return;
    bool is_read = scheduler->control->check(warnings, &failure);
    for (size_t i = 0; i < warnings->len; i++)
        checkup_add(table, "fair share", CHECK_WARNING, "%s", (const char *)warnings->pdata[i]);
    if (!is_read)
        checkup_add(table, "fair share", CHECK_WARNING, "the scheduler's settings cannot be read: %s",
                    failure->message);
    else if (warnings->len == 0)
        checkup_add(table, "fair share", CHECK_OK,
                    "the scheduler's settings let `share apply` decide the order");
}

static void check_history(const struct scheduler *scheduler, table_t *table)
{
    if (!scheduler || !scheduler->find_gap)
        return;
    g_autofree char *gap = scheduler->find_gap();
    if (gap)
        checkup_add(table, "accounting", CHECK_WARNING, "%s", gap);
}

static bool run_doctor(struct invocation *call, GError **error)
{
    g_autoptr(table_t) table = table_new();
    g_autoptr(output_t) output = output_open(call, table, error);
    g_autoptr(GError) failure = NULL;
    struct search search = { 0 };

    if (!output)
        return false;
    if (!choose_scheduler(call, &search, &failure) && error_is(failure, ERROR_USAGE))
        return fail(error, ERROR_USAGE, "%s", failure->message);
    checkup_begin(table);
    checkup_watching(table, &search, failure);
    store_checkup(call, table);
    check_rates(call, table);
    check_history(search.scheduler, table);
    check_order(call, search.scheduler, table);
    agent_checkup(call, table);
    output_finish(output);
    call->status = checkup_has_failures(table) ? STATUS_FAILED : STATUS_DONE;
    return true;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Show what works on this machine, and why the rest does not",
    .examples = "  corehour doctor\n  corehour doctor --scheduler pbs --json\n",
    .options = { scheduler_options, output_options },
    .run = run_doctor,
};
