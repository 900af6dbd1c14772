/* The knobs that take one command for each value: those of Grid Engine, OpenPBS, Maui and LSF. */
#include "schedulers/history.h"

#include <inttypes.h>
#include <string.h>

#define PBS_RESOURCE "corehour_order"
#define GRID_ENGINE_PRIORITIES 2048

void priority_control_warn(GPtrArray *warnings, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* Runs the command with the value after `prefix`, and then the jobs. */
static bool tell(const char *command, const char *option, const char *prefix,
                 const struct priority_control_setting *settings, size_t count, GError **error)
{
    g_autofree char *value = g_strdup_printf("%s%" PRId64, prefix, settings->value);
    g_autoptr(GPtrArray) words = g_ptr_array_new();

    g_ptr_array_add(words, (void *)command);
    if (option)
        g_ptr_array_add(words, (void *)option);
    g_ptr_array_add(words, value);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(words, (void *)settings[i].handle);
    g_ptr_array_add(words, NULL);
    return history_tell((const char *const *)words->pdata, error);
}

/* The rest of the line that starts with the name, after any blanks and =. */
static char *value_after(const char *text, const char *name)
{
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);

    for (char **line = lines; *line; line++) {
        const char *rest = g_strstrip(*line);
        if (g_str_has_prefix(rest, name) && rest[strlen(name)] == ' ')
            return g_strdup(rest + strlen(name) + strspn(rest + strlen(name), " ="));
    }
    return g_strdup("");
}

static double number_after(const char *text, const char *name)
{
    g_autofree char *value = value_after(text, name);

    return g_ascii_strtod(value, NULL);
}

static char *job_number(const struct run *run, G_GNUC_UNUSED int64_t task,
                        G_GNUC_UNUSED const char *queued_as)
{
    return g_strdup_printf("%" PRId64, run->job);
}

static char *job_and_task(const struct run *run, int64_t task, G_GNUC_UNUSED const char *queued_as)
{
    return is_known(task) ? g_strdup_printf("%" PRId64 "[%" PRId64 "]", run->job, task)
                          : job_number(run, task, NULL);
}

static bool set_gridengine(const struct priority_control_setting *settings, size_t count, GError **error)
{
    return tell("qalter", "-p", "", settings, count, error);
}

static bool check_gridengine(GPtrArray *warnings, GError **error)
{
    g_autofree char *config = history_ask((const char *[]){ "qconf", "-ssconf", NULL }, error);
    double others = number_after(config, "weight_urgency") + number_after(config, "weight_ticket");

    if (!config)
        return false;
    if (number_after(config, "weight_priority") <= others * GRID_ENGINE_PRIORITIES)
        priority_control_warn(
            warnings,
            "weight_urgency and weight_ticket would drown out the order; with `qconf -msconf`, set "
            "weight_priority to %.0f or more",
            others * GRID_ENGINE_PRIORITIES + 2);
    if (number_after(config, "max_reservation") == 0)
        priority_control_warn(warnings,
                              "small jobs can overtake a wide first job for ever; with `qconf -msconf`, set "
                              "max_reservation above 0, and put `-R y` in sge_request");
    return true;
}

/* A subjob cannot be altered, so its parent is. */
static char *pbs_handle(const struct run *run, int64_t task, const char *queued_as)
{
    const char *server = queued_as ? strchrnul(queued_as, '.') : "";

    return g_strdup_printf("%" PRId64 "%s%s", run->job, is_known(task) ? "[]" : "", server);
}

static bool set_pbs(const struct priority_control_setting *settings, size_t count, GError **error)
{
    return tell("qalter", "-l", PBS_RESOURCE "=", settings, count, error);
}

static bool check_pbs(GPtrArray *warnings, GError **error)
{
    g_autofree char *config = history_ask((const char *[]){ "qstat", "-B", "-f", NULL }, error);
    g_autofree char *formula = value_after(config, "job_sort_formula");

    if (config && !g_str_equal(formula, PBS_RESOURCE))
        priority_control_warn(
            warnings,
            "job_sort_formula is %s, which would drown out the order; in qmgr, `create resource " PBS_RESOURCE
            " type=float,flag=r` and `set server job_sort_formula=" PBS_RESOURCE "`",
            *formula ? formula : "not set");
    return config != NULL;
}

static bool set_maui(const struct priority_control_setting *settings, size_t count, GError **error)
{
    return tell("setspri", NULL, "", settings, count, error);
}

/* A job with a system priority goes before all that have none, whatever Maui's weights are. */
static bool check_maui(GPtrArray *warnings, G_GNUC_UNUSED GError **error)
{
    if (!tool_exists("setspri"))
        priority_control_warn(warnings,
                              "Maui's setspri is not on the PATH, and Torque alone cannot be given an order");
    return true;
}

static bool set_lsf(const struct priority_control_setting *settings, size_t count, GError **error)
{
    if (settings->value == 0)
        return history_tell((const char *[]){ "bmod", "-apsn", settings->handle, NULL }, error);
    return tell("bmod", "-aps", "admin=", settings, count, error);
}

static bool check_lsf(GPtrArray *warnings, GError **error)
{
    g_autofree char *queues = history_ask((const char *[]){ "bqueues", "-l", NULL }, error);
    g_auto(GStrv) records = g_strsplit(queues ? queues : "", "QUEUE: ", -1);

    for (char **record = *records ? records + 1 : records; *record; record++)
        if (!strstr(*record, "APS_PRIORITY"))
            priority_control_warn(warnings,
                                  "the queue %.*s ignores the order; give it APS_PRIORITY in lsb.queues",
                                  (int)strcspn(*record, "\n"), *record);
    return queues != NULL;
}

const struct priority_control gridengine_priority_control = {
    1024, 1, 200, true, true, job_number, set_gridengine, check_gridengine
};
const struct priority_control pbs_priority_control = { 20000, 1,          200,     true,
                                                       true,  pbs_handle, set_pbs, check_pbs };
const struct priority_control maui_priority_control = { 1000,         1,        1,         true, false,
                                                        job_and_task, set_maui, check_maui };
const struct priority_control lsf_priority_control = { 10000, 1000,         1,       true,
                                                       false, job_and_task, set_lsf, check_lsf };
