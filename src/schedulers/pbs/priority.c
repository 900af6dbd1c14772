#include "schedulers/pbs/priority.h"

#include "schedulers/answers.h"
#include "schedulers/utc_tool.h"

#include <inttypes.h>

#define PBS_RESOURCE "corehour_order"

/* A subjob cannot be altered, so its parent is. */
static char *pbs_handle(const struct run *run, int64_t task, const char *queued_as)
{
    const char *server = queued_as ? strchrnul(queued_as, '.') : "";

    return g_strdup_printf("%" PRId64 "%s%s", run->job, is_known(task) ? "[]" : "", server);
}

static bool set_pbs(const struct priority_control_setting *settings, size_t count, GError **error)
{
    return priority_control_run("qalter", "-l", PBS_RESOURCE "=", settings, count, error);
}

static bool check_pbs(GPtrArray *warnings, GError **error)
{
    g_autofree char *config = utc_tool_ask((const char *[]){ "qstat", "-B", "-f", NULL }, error);

    if (!config)
        return false;
    g_autofree char *formula = listed_setting(config, "job_sort_formula");
    if (g_strcmp0(formula, PBS_RESOURCE) != 0)
        priority_control_warn(
            warnings,
            "job_sort_formula is %s, which would drown out the order; in qmgr, `create resource " PBS_RESOURCE
            " type=float,flag=r` and `set server job_sort_formula=" PBS_RESOURCE "`",
            formula && *formula ? formula : "not set");
    return true;
}

const struct priority_control pbs_priority_control = {
    .levels = 20000,
    .step = 1,
    .batch = 200,
    .batches_only_equals = true,
    .sets_whole_arrays = true,
    .handle = pbs_handle,
    .set = set_pbs,
    .check = check_pbs,
};

static bool set_maui(const struct priority_control_setting *settings, size_t count, GError **error)
{
    return priority_control_run("setspri", NULL, "", settings, count, error);
}

/* A job with a system priority goes before all that have none, whatever Maui's weights are. */
static bool check_maui(GPtrArray *warnings, G_GNUC_UNUSED GError **error)
{
    if (!tool_exists("setspri"))
        priority_control_warn(warnings,
                              "Maui's setspri is not on the PATH, and Torque alone cannot be given an order");
    return true;
}

const struct priority_control maui_priority_control = {
    .levels = 1000,
    .step = 1,
    .batch = 1,
    .batches_only_equals = true,
    .handle = priority_control_bracketed_handle,
    .set = set_maui,
    .check = check_maui,
};
