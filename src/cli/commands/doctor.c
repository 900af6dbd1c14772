/* `corehour doctor`: what works on this machine, what does not, and how to mend it. */
#include "api/arguments.h"
#include "cli/agent_checkup.h"
#include "cli/call.h"
#include "cli/output.h"
#include "cli/scheduler_choice.h"
#include "cli/store_checkup.h"
#include "schedulers/history.h"
#include "watch/checkup.h"

#define TIMEOUT_MS 5000

/* Most users have no store, and then there is nothing to say. */
static void check_rates(const struct invocation *call, table_t *table)
{
    g_autoptr(table_t) places = table_new();

    if (!call_ask(call, "rate-check", TIMEOUT_MS, places, NULL))
        return;
    for (size_t i = 0; i < table_rows(places); i++) {
        const struct value *place = table_row(places, i);
        g_autofree char *detail = g_strdup_printf(
            "GPUs are in use but free on %s%s%s; `corehour rate set --per-gpu-hour` prices them",
            place[0].text, place[1].text ? ", partition " : "", place[1].text ? place[1].text : "");
        table_add_row(table,
                      (struct value[]){ value_text("rates"), value_text("warning"), value_text(detail) });
    }
}

static bool could_share(const struct invocation *call)
{
    g_autoptr(table_t) answer = table_new();

    return call_ask(call, "share-check", TIMEOUT_MS, answer, NULL) && table_rows(answer) > 0;
}

/* A user who only watches jobs need not hear of this. */
static void check_order(const struct invocation *call, const struct adapter *adapter, table_t *table)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) failure = NULL;

    if (!adapter || !could_share(call))
        return;
    if (!history_source_named(adapter->name)->control->check(warnings, &failure))
        priority_control_warn(warnings, "the scheduler's settings cannot be read: %s", failure->message);
    for (size_t i = 0; i < warnings->len; i++)
        ADD_ROW(table, value_text("fair share"), value_text("warning"), value_text(warnings->pdata[i]));
    if (warnings->len == 0)
        ADD_ROW(table, value_text("fair share"), value_text("ok"),
                value_text("the scheduler's settings let `share apply` decide the order"));
}

static void check_history(const struct adapter *adapter, table_t *table)
{
    const struct history_source *source = adapter ? history_source_named(adapter->name) : NULL;
    g_autofree char *gap = source && source->find_gap ? source->find_gap() : NULL;

    if (gap)
        ADD_ROW(table, value_text("accounting"), value_text("warning"), value_text(gap));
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
    check_history(search.adapter, table);
    check_order(call, search.adapter, table);
    agent_checkup(call, table);
    output_finish(output);
    call->status = checkup_has_failures(table) ? STATUS_FAILED : STATUS_DONE;
    return true;
}

const struct command doctor_command = {
    "doctor",
    NULL,
    "Show what works on this machine, and why the rest does not",
    "  corehour doctor\n  corehour doctor --scheduler pbs --json\n",
    { scheduler_options, output_options },
    run_doctor,
};
