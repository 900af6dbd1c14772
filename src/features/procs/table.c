#include "features/procs/table.h"

#include "features/procs/totals.h"
#include "render/fields.h"
#include "render/summary.h"

#include <inttypes.h>

/* What a figure is worked out from. */
struct proc_measure_input {
    const struct proc_group *group, *total;
    __int128 sum; /* the group's value of the sum that the measure names */
};

/* A figure that `procs` can show for a group. A new one is a row below, and perhaps a function. */
struct proc_measure {
    struct column column;
    struct value (*value)(const struct proc_measure_input *input);
    enum proc_sum sum; /* for the functions that serve several measures */
};

static double cpu_ticks(const struct proc_group *group)
{
    return (double)(group->sums[PROC_SUM_USER_CPU] + group->sums[PROC_SUM_SYSTEM_CPU]);
}

static struct value count(const struct proc_measure_input *input)
{
    return input->sum > INT64_MAX ? value_unknown() : value_quantity((int64_t)input->sum);
}

static struct value seconds(const struct proc_measure_input *input)
{
    return value_real((double)input->sum / TICKS);
}

static struct value users(const struct proc_measure_input *input)
{
    return value_quantity(input->group->users);
}

static struct value hosts(const struct proc_measure_input *input)
{
    return value_quantity(input->group->hosts);
}

static struct value cpu_seconds(const struct proc_measure_input *input)
{
    return value_real(cpu_ticks(input->group) / TICKS);
}

static struct value cpu_hours(const struct proc_measure_input *input)
{
    return value_real(cpu_ticks(input->group) / (double)(HOUR * TICKS));
}

static struct value percent(const struct proc_measure_input *input)
{
    double all = cpu_ticks(input->total);

    return all > 0 ? value_real(100 * cpu_ticks(input->group) / all) : value_unknown();
}

/* clang-format off */
static const struct proc_measure proc_measures[] = {
    { { "processes", COLUMN_COUNT, "how many ended in the window, or were last seen running in it" },
      count, PROC_SUM_COUNT },
    { { "running", COLUMN_COUNT, "how many of those had not ended at their node's last sample" },
      count, PROC_SUM_RUNNING },
    { { "users", COLUMN_COUNT, "how many users had any" }, users },
    { { "hosts", COLUMN_COUNT, "on how many nodes" }, hosts },
    { { "cpu_seconds", COLUMN_REAL, "user and system CPU time" }, cpu_seconds },
    { { "percent", COLUMN_PERCENT, "its part of all the CPU time shown" }, percent },
    { { "cpu_hours", COLUMN_REAL, "user and system CPU time, in hours" }, cpu_hours },
    { { "user_seconds", COLUMN_REAL, "CPU time in the program" }, seconds, PROC_SUM_USER_CPU },
    { { "system_seconds", COLUMN_REAL, "CPU time in the kernel" }, seconds, PROC_SUM_SYSTEM_CPU },
    { { "elapsed_seconds", COLUMN_REAL, "the time from start to end, summed" }, seconds, PROC_SUM_ELAPSED },
    { { "minor_faults", COLUMN_COUNT, "page faults that read nothing" }, count, PROC_SUM_MINOR_FAULTS },
    { { "major_faults", COLUMN_COUNT, "page faults that read from a disk" }, count, PROC_SUM_MAJOR_FAULTS },
    { { "failures", COLUMN_COUNT, "how many exited with a status other than 0, or were killed" },
      count, PROC_SUM_FAILURES },
    { { "killed", COLUMN_COUNT, "how many of those a signal ended" }, count, PROC_SUM_KILLS },
    { { "ambiguous", COLUMN_COUNT, "how many cannot be given to one job" }, count, PROC_SUM_AMBIGUOUS },
};
/* clang-format on */

static const struct column *dimension_column(size_t index)
{
    return index < PROC_DIMENSIONS ? &proc_dimensions[index] : NULL;
}

static const struct column *measure_column(size_t index)
{
    return index < G_N_ELEMENTS(proc_measures) ? &proc_measures[index].column : NULL;
}

static const char *group_label(const void *group, size_t dimension, G_GNUC_UNUSED const void *data)
{
    return ((const struct proc_group *)group)->labels[dimension];
}

static const struct period *group_period(const void *group, G_GNUC_UNUSED const void *data)
{
    return &((const struct proc_group *)group)->period;
}

static struct value group_value(const void *opaque, size_t index, const void *data)
{
    const struct proc_measure *measure = &proc_measures[index];
    const struct proc_group *group = opaque;
    const proc_totals_t *totals = data;
    const struct proc_measure_input input = { .group = group,
                                              .total = &totals->all,
                                              .sum = group->sums[measure->sum] };

    return measure->value(&input);
}

static void group_add(void *others, const void *group)
{
    proc_group_add(others, group);
}

static const struct summary_source source = {
    .by_help = PROC_BY_HELP,
    .default_sort = "cpu_seconds",
    .dimension = dimension_column,
    .measure = measure_column,
    .label = group_label,
    .period = group_period,
    .value = group_value,
    .add = group_add,
};

void proc_table_describe_fields(table_t *description)
{
    summary_describe_fields(&source, description);
}

bool proc_table_has_field(const char *name)
{
    return summary_source_has(&source, name);
}

static bool mentions(const params_t *params, const char *field)
{
    return fields_include(params_get(params, "by"), field) ||
           fields_include(params_get(params, "fields"), field) ||
           fields_include(params_get(params, "sort"), field);
}

bool proc_table_needs_jobs(const params_t *params)
{
    for (size_t i = FIRST_JOB_DIMENSION; i < PROC_DIMENSIONS; i++)
        if (mentions(params, proc_dimensions[i].name))
            return true;
    return mentions(params, "ambiguous") || proc_filters_ask_of_jobs(params);
}

/* Returns what stands in for a missing --by. Fields that name none of those keys ask for the total alone. */
static const char *default_keys(const params_t *params)
{
    const char *fields = params_text(params, "fields");

    if (params_has(params, "job") && (!fields || fields_include(fields, "command")))
        return "command";
    if (params_has(params, "outside-jobs") &&
        (!fields || fields_include(fields, "user") || fields_include(fields, "host")))
        return "user,host";
    return NULL;
}

/* People get what fits a terminal and has something to say. Programs get every field. */
static void add_usual_fields(summary_t *summary, const proc_totals_t *totals)
{
    const struct proc_group *all = &totals->all;

    if (!summary->is_for_people) {
        for (size_t i = 0; i < G_N_ELEMENTS(proc_measures); i++)
            if (proc_measures[i].sum != PROC_SUM_AMBIGUOUS || totals->needs_jobs)
                summary_add_measure(summary, proc_measures[i].column.name);
        return;
    }
    summary_add_measure(summary, "processes");
    if (all->sums[PROC_SUM_RUNNING] > 0)
        summary_add_measure(summary, "running");
    if (all->users > 1 && !totals->is_by[BY_USER_NAME] && !totals->is_by[BY_JOB])
        summary_add_measure(summary, "users");
    summary_add_measure(summary, "cpu_seconds");
    if (summary->keys->len > 0)
        summary_add_measure(summary, "percent");
    summary_add_measure(summary, "elapsed_seconds");
    summary_add_measure(summary, "failures");
    if (all->sums[PROC_SUM_AMBIGUOUS] > 0)
        summary_add_measure(summary, "ambiguous");
}

static void add_notes(const proc_totals_t *totals, const params_t *params, table_t *result)
{
    int64_t ambiguous = (int64_t)totals->all.sums[PROC_SUM_AMBIGUOUS];

    if (ambiguous > 0 && params_has(params, "job") && !totals->is_by[BY_MATCH])
        table_add_note(result,
                       "%" PRId64 " of these processes may not be this job's, going by their user, node and "
                       "time; adding match to --by sets them apart",
                       ambiguous);
    if (totals->is_estimated)
        table_add_note(result,
                       "the window cuts a quarter of an hour whose single processes have expired, so that "
                       "part is an estimate");
    if (totals->groups->len == 0 && params_has(params, "for-people"))
        table_add_note(result, "no process matches");
}

bool proc_table_fill(const struct request *request, table_t *result, GError **error)
{
    const params_t *params = request->params;
    g_auto(proc_totals_t) totals = { .needs_jobs = proc_table_needs_jobs(params) };

    g_autoptr(summary_t) summary = summary_new(&source, &totals, params, default_keys(params), error);
    if (!summary)
        return false;
    totals.selection = proc_selection_new(request, summary->unit, error);
    if (!totals.selection)
        return false;
    for (size_t i = 0; i < PROC_DIMENSIONS; i++)
        totals.is_by[i] = summary_is_by(summary, proc_dimensions[i].name);
    proc_totals_read(&totals, result);

    if (!summary->has_chosen_fields)
        add_usual_fields(summary, &totals);
    struct proc_group others = { .users = UNKNOWN, .hosts = UNKNOWN };
    const struct summary_groups sums = { .groups = totals.groups, .total = &totals.all, .others = &others };
    summary_fill(summary, &sums, result);
    add_notes(&totals, params, result);
    return store_check(request->store, error);
}
