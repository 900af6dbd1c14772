/* The `report` operation: usage, summed by any dimensions. grouping.c sums, and render/summary.c ranks. */
#include "features/report/comparison.h"
#include "features/report/measures.h"
#include "features/report/node_filter.h"
#include "features/report/operations.h"
#include "features/report/part_utilisation.h"
#include "render/summary.h"
#include "store/projects.h"
#include "store/rates.h"

#include <inttypes.h>

/* What the summary's callbacks need. */
struct report {
    const struct request *request;
    const grouping_t *grouping;
    struct dimension attributes[MAX_ATTRIBUTES_IN_BY]; /* they are numbered after the usual dimensions */
    size_t attribute_count;
};

/* part_utilisation.c needs room for three more. */
#define MAX_DIMENSIONS_IN_BY (MAX_DIMENSIONS - 3)

static const struct dimension *dimension_at(const struct report *report, size_t index)
{
    if (index < dimension_count)
        return &dimensions[index];
    index -= dimension_count;
    return report && index < report->attribute_count ? &report->attributes[index] : NULL;
}

static const struct column *dimension_column(size_t index, const void *data)
{
    const struct dimension *dimension = dimension_at(data, index);

    return dimension ? &dimension->column : NULL;
}

/* A project's attributes tell its members no more of each other than its name does. */
static void add_attributes(struct report *report, const GArray *fields)
{
    for (size_t i = 0; i < fields->len; i++) {
        const struct attribute_field *field = attribute_field_at(fields, i);
        report->attributes[report->attribute_count++] =
            (struct dimension){ field->column, .attribute = field, .is_in_profile = true,
                                .is_coarse = field->kind == OF_PROJECT };
    }
}

static const struct column *measure_column(size_t index)
{
    return index < measure_count ? &measures[index].column : NULL;
}

static const char *group_label(const void *group, size_t index, const void *data)
{
    const struct report *report = data;
    const struct dimension *dimension = dimension_at(report, index);

    if (!dimension->attribute || grouping_is_by(report->grouping, dimension))
        return grouping_label(report->grouping, group, dimension);
    /* choose_dimensions() has left it out, since it follows from the user or the project. */
    const struct holders holders = { grouping_label(report->grouping, group, dimension_named("user")),
                                     grouping_label(report->grouping, group, dimension_named("project")) };
    return attribute_field_value(report->request, dimension->attribute, holders, 0);
}

static const struct period *group_period(const void *opaque, const void *data)
{
    const struct report *report = data;
    const struct group *group = opaque;

    return &g_array_index(report->grouping->periods, struct period, group->period);
}

static struct value group_value(const void *group, size_t measure, const void *data)
{
    const struct report *report = data;

    return compared_value(measure, group, &report->grouping->total);
}

static int compare_labels(size_t index, const char *a, const char *b, const void *data)
{
    const struct dimension *dimension = dimension_at(data, index);

    return dimension->compare ? dimension->compare(a, b) : 0;
}

static void add_sums(struct group *sum, const struct group *part)
{
    tally_add(&sum->tally, &part->tally, 1);
    if (part->run_sums)
        run_sums_add(sum->run_sums, part->run_sums);
}

/* Both groups of others have room for the sums of single runs. */
static void group_add(void *others, const void *group)
{
    struct group *sum = others;
    const struct group *part = group;

    add_sums(sum, part);
    if (sum->before && part->before)
        add_sums(sum->before, part->before);
    else
        sum->before = NULL;
}

static const char *parent_project(const char *name, const void *data)
{
    const struct report *report = data;
    const struct project *project = projects_get(report->request->store, name);

    return project ? project->parent : NULL;
}

static const struct summary_source source = {
    .by_help = dimensions_help,
    .default_sort = "core_seconds",
    .dimension = dimension_column,
    .measure = measure_column,
    .label = group_label,
    .period = group_period,
    .value = group_value,
    .compare_labels = compare_labels,
    .add = group_add,
};

static void add_waste_fields(summary_t *summary)
{
    static const char *const names[] = { "wasted_core_hours", "cores_asked", "cores_enough",
                                         "wasted_gib_hours",  "gib_asked",   "gib_enough",
                                         "idle_gpu_hours" };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        summary_add_measure(summary, names[i]);
}

static void add_unless_zero(summary_t *summary, const char *name, const struct group *total)
{
    struct value value = measure_value(&measures[summary_measure(summary, name).index], total, total);

    if (value.kind == VALUE_REAL && value.real != 0)
        summary_add_measure(summary, name);
}

/* The short form for people has the main fields that have something to say. The full one lacks only the
 * extras. */
static void add_usual_fields(summary_t *summary, store_t *store, const struct group *total)
{
    g_autoptr(GArray) rates = rates_read(store);
    bool has_rates = rates->len > 0;

    if (!summary->is_for_people) {
        for (size_t i = 0; i < measure_count; i++)
            if (!measures[i].is_extra && (has_rates || measures[i].sum != SUM_COST))
                summary_add_measure(summary, measures[i].column.name);
        return;
    }
    summary_add_measure(summary, "jobs");
    if (!summary_is_by(summary, "user"))
        summary_add_measure(summary, "users");
    summary_add_measure(summary, "core_hours");
    if (summary->keys->len > 0)
        add_unless_zero(summary, "percent", total);
    add_unless_zero(summary, "gpu_hours", total);
    if (has_rates)
        summary_add_measure(summary, "cost");
    add_unless_zero(summary, "cpu_eff", total);
    add_unless_zero(summary, "mem_eff", total);
    add_unless_zero(summary, "time_eff", total);
    add_unless_zero(summary, "gpu_eff", total);
}

static void add_resource_fields(summary_t *summary)
{
    summary_add_measure(summary, "jobs");
    if (!summary->is_for_people || !summary_is_by(summary, "user"))
        summary_add_measure(summary, "users");
    summary_add_measure(summary, "resource_hours");
    summary_add_measure(summary, "cost");
}

/* Makes sure that a field which was asked for has a meaning in this report, and that its sums are made. */
static bool prepare_field(struct summary_field field, bool is_of_resources, grouping_t *grouping,
                          GError **error)
{
    if (field.kind != FIELD_MEASURE)
        return true;
    const struct measure *measure = compared_measure(field.index);
    if (is_of_resources && measure->scope == OF_RUNS)
        return fail(
            error, ERROR_USAGE,
            "%s is a figure of whole runs; with --by resource or --resource, the figures are jobs, users, "
            "resource_hours, cost, energy_kwh and those of the time in the queue",
            measure->column.name);
    if (!is_of_resources && measure->scope == OF_RESOURCES)
        return fail(error, ERROR_USAGE, "%s needs --by resource or --resource", measure->column.name);
    if (g_str_equal(measure->column.name, "users"))
        grouping->skips_users = false;
    if (measure->needs_energy)
        grouping->sums_energy = true;
    if (measure->needs_queue)
        grouping->sums_queue = true;
    if (measure->percentile > 0)
        grouping->needs_percentiles = true;
    if (measure->needs_idle_gpus)
        grouping->sums_idle_gpus = true;
    if (measure->needs_gpu_capacity)
        grouping->needs_gpu_capacity = true;
    if (measure->needs_partition_capacity)
        grouping->needs_partition_capacity = true;
    return true;
}

static bool prepare_fields(summary_t *summary, bool is_of_resources, grouping_t *grouping, GError **error)
{
    /* The hours of unlike resources cannot be ranked against each other. */
    if (is_of_resources && !summary->has_chosen_sort && summary->sort.kind == FIELD_MEASURE)
        summary->sort =
            summary_measure(summary, summary_is_by(summary, "resource") ? "cost" : "resource_hours");
    grouping->skips_users = summary->has_chosen_fields;
    for (size_t i = 0; i < summary->fields->len; i++)
        if (!prepare_field(summary_field_at(summary->fields, i), is_of_resources, grouping, error))
            return false;
    return prepare_field(summary->sort, is_of_resources, grouping, error);
}

static void add_energy_note(const grouping_t *grouping, table_t *result)
{
    const struct run_sums *metered = group_run_sums(&grouping->total);
    const double core_ms = MAX(grouping->core_ms, (double)grouping->total.tally.sums[SUM_CORE_MS]);

    if (metered->joules > 0 && (double)metered->metered_core_ms < core_ms)
        table_add_note(
            result,
            "energy is summed only for the runs that are known to have had their nodes to themselves, "
            "which have %.1f%% of the core hours",
            MIN(100 * (double)metered->metered_core_ms / core_ms, 99.9));
    else if (metered->joules == 0 && grouping->sums_energy && core_ms > 0)
        table_add_note(result, "no run with a figure for energy is known to have had its nodes to itself; "
                               "sync learns the size of nodes, and cluster set --node-cores states it");
}

static void add_notes(const summary_t *summary, const grouping_t *grouping, table_t *result)
{
    g_autoptr(GString) partial = g_string_new(NULL);

    for (size_t i = 0; i < summary->fields->len; i++) {
        struct summary_field field = summary_field_at(summary->fields, i);
        if (field.kind == FIELD_MEASURE && field.index < measure_count &&
            measure_is_partial(&measures[field.index], &grouping->total))
            g_string_append_printf(partial, "%s%s", partial->len ? ", " : "",
                                   measures[field.index].column.name);
    }
    if (partial->len > 0)
        table_add_note(result, "the logs of some runs do not give %s; those runs are left out of such sums",
                       partial->str);
    if (grouping->lacks_resources)
        table_add_note(result,
                       "the logs of some runs do not say all that they held; what they omit is left out");
    if (grouping->lacks_nodes)
        table_add_note(
            result, "the logs of some runs do not name all their nodes; that usage has the node " NO_LABEL);
    add_energy_note(grouping, result);
    const int64_t untold = group_run_sums(&grouping->total)->queue.untold;
    if (untold > 0)
        table_add_note(result,
                       "the time in the queue leaves out the runs whose logs do not say when they became "
                       "eligible; there are %" PRId64 ", and wait_hours counts from submission instead",
                       untold);
    if (grouping->undated_jobs > 0)
        table_add_note(result, "runs with no start or end are in no window or period; there are %" PRId64,
                       grouping->undated_jobs);
    if (grouping->groups->len == 0 && summary->is_for_people)
        table_add_note(result, "no run that has ended matches");
}

static bool add_part_capacities(const struct request *request, const selection_t *selection,
                                grouping_t *grouping, table_t *result, GError **error)
{
    g_autoptr(selection_t) unfiltered = NULL;

    if (!grouping->needs_gpu_capacity && !grouping->needs_partition_capacity)
        return true;
    /* That filter rules out the totals of the caller's projects, so the new selection needs none either. */
    if (selection->items[dimension_index("gpu_type")]) {
        unfiltered = selection_new_without(request, (const char *const[]){ "gpu_type", NULL }, error);
        if (!unfiltered)
            return false;
        unfiltered->window = selection->window;
    }
    return part_utilisation_fill(grouping, request->store, selection, unfiltered ? unfiltered : selection,
                                 result, error);
}

static bool choose_dimensions(const struct report *report, const summary_t *summary, grouping_t *grouping,
                              GError **error)
{
    grouping->unit = summary->unit;
    for (size_t i = 0; i < summary->keys->len; i++) {
        const struct summary_field key = summary_field_at(summary->keys, i);
        if (key.kind != FIELD_DIMENSION)
            continue;
        const struct dimension *dimension = dimension_at(report, key.index);
        /* A full name may come from a slow directory, so it is looked up only for the rows that are shown. */
        if (dimension->attribute && dimension->attribute->source != FROM_ATTRIBUTES &&
            summary_is_by(summary, attribute_field_holder(dimension->attribute)))
            continue;
        if (grouping->by_count == MAX_DIMENSIONS_IN_BY)
            return fail(error, ERROR_USAGE, "--by takes at most %d dimensions", MAX_DIMENSIONS_IN_BY);
        grouping->by[grouping->by_count++] = dimension;
    }
    return true;
}

/* A question about projects, or about their attributes, may take in the other members' jobs. */
static void add_project_totals(const struct request *request, const grouping_t *grouping,
                               selection_t *selection, table_t *result)
{
    bool is_of_projects = params_has(request->params, "project") ||
                          grouping_is_by(grouping, dimension_named("project")) ||
                          where_asks_of(selection->conditions, OF_PROJECT);
    /* A percentile is one run's own figure. */
    bool is_coarse = !grouping->needs_percentiles;

    for (size_t i = 0; i < grouping->by_count; i++) {
        const struct dimension *dimension = grouping->by[i];
        if (dimension->attribute && dimension->attribute->kind == OF_PROJECT)
            is_of_projects = true;
        is_coarse = is_coarse && dimension->is_coarse;
    }
    if (is_of_projects)
        selection_add_project_totals(selection, request, is_coarse, result);
}

static bool check_tree(const params_t *params, const summary_t *summary, GError **error)
{
    if (params_has(params, "tree") && !params_has(params, "project") && !summary_is_by(summary, "project"))
        return fail(error, ERROR_USAGE, "--tree needs --project or --by project");
    if (params_has(params, "depth") && (!params_has(params, "tree") || !summary_is_by(summary, "project")))
        return fail(error, ERROR_USAGE, "--depth needs --tree and --by project");
    if (params_number(params, "depth", 1) == 0)
        return fail(error, ERROR_USAGE, "--depth takes a number from 1 up");
    return true;
}

/* Returns a project's level in the tree that is shown. Its top is 1, and with --project is that project. */
static int64_t level_of(const struct report *report, const selection_t *selection, const char *project)
{
    int64_t level = 1;

    while (project && (project = parent_project(project, report)) &&
           selection_has_project(selection, project))
        level++;
    return level;
}

/* The rows below --depth are simply dropped, since those above them have their usage too. */
static bool sum_groups(const struct report *report, const selection_t *selection, grouping_t *grouping,
                       table_t *result, GError **error)
{
    const struct request *request = report->request;
    const int64_t depth = params_number(request->params, "depth", UNKNOWN);

    if (!grouping_sum(grouping, request->store, selection, error) ||
        !add_part_capacities(request, selection, grouping, result, error))
        return false;
    for (guint i = grouping->groups->len; is_known(depth) && i-- > 0;) {
        const char *project =
            grouping_label(grouping, grouping->groups->pdata[i], dimension_named("project"));
        if (level_of(report, selection, project) > depth)
            g_ptr_array_remove_index_fast(grouping->groups, i);
    }
    return true;
}

/* Both windows are summed with one selection, so that the caller sees the same people's jobs in each. */
static bool sum_and_compare(const struct report *report, selection_t *selection, grouping_t *grouping,
                            grouping_t *earlier, table_t *result, GError **error)
{
    g_autoptr(table_t) earlier_notes = table_new();
    struct compared_windows windows;

    if (!comparison_windows(selection, grouping->unit, &windows, error))
        return false;
    *earlier = *grouping;
    selection->window = windows.before;
    if (!sum_groups(report, selection, earlier, earlier_notes, error))
        return false;
    selection->window = windows.now;
    if (!sum_groups(report, selection, grouping, result, error))
        return false;
    comparison_pair(grouping, earlier, selection, windows, result);
    return true;
}

/* Unless the fields name some change themselves, people get that of the main figure and programs all. */
static void add_compared_fields(summary_t *summary)
{
    const bool is_of_all = summary->has_chosen_fields || !summary->is_for_people;
    size_t main = summary_measure(summary, "core_hours").index;
    const size_t count = summary->fields->len;

    if (summary->sort.kind == FIELD_MEASURE &&
        summary->sort.index != summary_measure(summary, "core_seconds").index)
        main = summary->sort.index % measure_count;
    for (size_t i = 0; i < count; i++)
        if (summary_field_at(summary->fields, i).kind == FIELD_MEASURE &&
            summary_field_at(summary->fields, i).index >= measure_count)
            return;
    if (!is_of_all) {
        for (enum aspect aspect = ASPECT_NOW; aspect < ASPECTS; aspect++)
            summary_add_measure(summary, compared_column(compared_index(main, aspect))->name);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const struct summary_field field = summary_field_at(summary->fields, i);
        for (enum aspect aspect = ASPECT_BEFORE; field.kind == FIELD_MEASURE && aspect < ASPECTS; aspect++)
            summary_add_measure(summary, compared_column(compared_index(field.index, aspect))->name);
    }
}

static void fill_table(summary_t *summary, const grouping_t *grouping, const grouping_t *earlier,
                       table_t *result)
{
    struct run_sums other_sums = { 0 }, other_sums_before = { 0 };
    struct group others_before = { .run_sums = &other_sums_before,
                                   .users = UNKNOWN,
                                   .may_repeat_runs = earlier->repeats_runs };
    struct group others = { .run_sums = &other_sums,
                            .users = UNKNOWN,
                            .may_repeat_runs = grouping->repeats_runs,
                            .before = &others_before };
    const struct summary_groups sums = {
        .groups = grouping->groups,
        .total = &grouping->total,
        .others = &others,
        .parent = grouping->is_tree ? parent_project : NULL,
        .tree_dimension = dimension_index("project"),
    };

    summary_fill(summary, &sums, result);
    run_sums_clear(&other_sums);
    run_sums_clear(&other_sums_before);
    add_notes(summary, grouping, result);
}

static bool run_report(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(params_t) params = params_copy(request->params);
    g_auto(grouping_t) grouping = { 0 };
    g_auto(grouping_t) earlier = { 0 };
    struct summary_source own_source = source;
    struct report report = { .request = request, .grouping = &grouping };
    bool is_of_waste = params_has(params, "waste");
    const bool compares = params_has(params, "compare");

    if (compares)
        own_source.measure = compared_column;
    if (is_of_waste && !params_has(params, "by"))
        params_set(params, "by", "user");
    g_autoptr(GArray) attributes = attribute_fields_of_summary(request, params, error);
    if (!attributes)
        return false;
    add_attributes(&report, attributes);
    g_autoptr(summary_t) summary = summary_new(&own_source, &report, params, error);
    if (!summary)
        return false;
    if (is_of_waste && !summary->has_chosen_sort)
        summary->sort = summary_measure(summary, "wasted_core_hours");
    if (!check_tree(params, summary, error) || !choose_dimensions(&report, summary, &grouping, error))
        return false;
    g_autoptr(selection_t) selection = selection_new(request, error);
    if (!selection)
        return false;
    const bool is_of_resources = grouping_is_of_resources(&grouping, selection);
    if (is_of_waste && is_of_resources)
        return fail(error, ERROR_USAGE,
                    "--waste is of whole runs, so it takes neither --by resource nor --resource");
    grouping.sums_idle_gpus = is_of_waste;
    if (!prepare_fields(summary, is_of_resources, &grouping, error))
        return false;
    add_project_totals(request, &grouping, selection, result);
    if (compares ? !sum_and_compare(&report, selection, &grouping, &earlier, result, error)
                 : !sum_groups(&report, selection, &grouping, result, error))
        return false;

    if (!summary->has_chosen_fields && is_of_waste)
        add_waste_fields(summary);
    else if (!summary->has_chosen_fields && is_of_resources)
        add_resource_fields(summary);
    else if (!summary->has_chosen_fields)
        add_usual_fields(summary, request->store, &grouping.total);
    if (compares)
        add_compared_fields(summary);
    fill_table(summary, &grouping, &earlier, result);
    return true;
}

static void describe_fields(table_t *description)
{
    summary_describe_fields(&source, description);
    attribute_fields_describe(description, "at the time of the usage");
}

static const struct parameter parameters[] = {
    { "by", "LIST", dimensions_help, .type = PARAMETER_LIST, .choices = dimensions_choices },
    { "fields", "LIST", "the columns to show", .letter = 'o', .aliases = { "format" },
      .type = PARAMETER_LIST },
    { "sort", "FIELD", "rank by this field: figures downwards, names upwards (default core_hours)" },
    { "waste", NULL, "who left the most idle, and what would have been enough (default --by user)" },
    { "reverse", NULL, "rank the other way" },
    { "top", "N", "only the first N rows, in each period if there are periods and other dimensions",
      .type = PARAMETER_COUNT },
    { "depth", "N", "with --tree, only the upper N levels of projects", .type = PARAMETER_COUNT },
    { COMPARE_PARAMETER },
    { "node", "NODES", "only the usage of these nodes, such as n[01-16],gpu3", NODE_PARAMETER_FORM },
    { 0 },
};

const struct operation report_operation = {
    .name = "report",
    .summary = "Sum usage by user, project, month or any other dimensions",
    .examples = "  corehour report --by user --top 10\n"
                "  corehour report --by month,project --since 2025 --until 2026 --csv\n"
                "  corehour report --by user.department,project.grant --where project.pi=alice\n"
                "  corehour report --by project --tree --depth 1 --fiscal-year 2026 --compare previous\n"
                "  corehour report --by partition --fields partition,queued_p50_hours,queued_p90_hours\n"
                "  corehour report --by resource --fields resource,resource_hours,cost\n"
                "  corehour report --by user --sort wasted_core_hours --file accounting.gz\n",
    .parameters = { parameters, selection_parameters },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = run_report,
    .describe_fields = describe_fields,
};
