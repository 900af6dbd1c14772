#include "features/report/report.h"

#include "api/arguments.h"
#include "base/text.h"
#include "features/report/measures.h"
#include "store/ledger.h"
#include "store/projects.h"

#include <string.h>

#define WASTE_FIELDS                                                                                         \
    "wasted_core_hours,cores_asked,cores_enough,wasted_gib_hours,gib_asked,gib_enough,idle_gpu_hours"

const struct parameter report_parameters[] = {
    { "by", "LIST",
      "any of cluster user group project account wckey partition qos state name size, and one of "
      "day week month quarter year" },
    { "fields", "LIST", "the columns to show", 'o', .aliases = { "format" } },
    { "sort", "FIELD", "rank by this field: figures downwards, names upwards (default core_hours)" },
    { "waste", NULL, "who left the most idle, and what would have been enough (default --by user)" },
    { "reverse", NULL, "rank the other way" },
    { "top", "N", "only the first N rows, in each period if there are periods and other dimensions" },
    { 0 },
};

/* A column: a measure, else the period, else the dimension at that place in the grouping. */
struct field {
    const struct measure *measure;
    bool is_period;
    size_t place;
};

struct report {
    store_t *store;
    grouping_t grouping;
    GArray *keys, *fields; /* struct field; the keys are in the order of --by */
    struct field sort;
    bool is_reversed, is_for_people, ranks_in_periods;
    int64_t top;
    struct group others; /* what --top leaves out */
};

static void report_clear(struct report *report)
{
    grouping_clear(&report->grouping);
    g_array_unref(report->keys);
    g_array_unref(report->fields);
}

static struct column column_of(const struct report *report, struct field field)
{
    if (field.measure)
        return field.measure->column;
    return (struct column){ field.is_period ? period_names[report->grouping.unit]
                                            : report->grouping.by[field.place]->name,
                            COLUMN_TEXT };
}

/* From the top of the tree down, so that sorting by it puts each project under its parent. */
static char *path_of(const struct report *report, const char *name)
{
    GString *path = g_string_new(name);

    for (const struct project *each = projects_get(report->store, name); each && each->parent;
         each = projects_parent(report->store, each))
        g_string_prepend(g_string_prepend_c(path, '\1'), each->parent);
    return g_string_free(path, FALSE);
}

static bool is_tree_column(const struct report *report, struct field field)
{
    return report->grouping.is_tree && !field.measure && !field.is_period &&
           field.place == report->grouping.tree_place;
}

static const char *indented(const struct report *report, const char *name)
{
    g_autoptr(GString) text = g_string_new(name);

    for (const struct project *each = projects_get(report->store, name); each && each->parent;
         each = projects_parent(report->store, each))
        g_string_prepend(text, "  ");
    return store_keep(report->store, text->str);
}

static struct value value_of(const struct report *report, struct field field, const struct group *group)
{
    if (field.measure)
        return field.measure->value(field.measure, group, &report->grouping.total);
    if (field.is_period)
        return value_text(g_array_index(report->grouping.periods, struct period, group->period).label);
    if (report->is_for_people && is_tree_column(report, field) && group->labels[field.place])
        return value_text(indented(report, group->labels[field.place]));
    return value_text(group->labels[field.place] || !report->is_for_people ? group->labels[field.place]
                                                                           : NO_LABEL);
}

static struct field key_at(const struct report *report, size_t place)
{
    return g_array_index(report->keys, struct field, place);
}

static bool find_field(const struct report *report, const char *name, struct field *field)
{
    *field = (struct field){ measure_named(name) };
    for (size_t i = 0; !field->measure && i < report->keys->len; i++) {
        *field = key_at(report, i);
        if (g_ascii_strcasecmp(column_of(report, *field).name, name) == 0)
            return true;
    }
    return field->measure != NULL;
}

static bool add_key(struct report *report, const char *name, GError **error)
{
    grouping_t *grouping = &report->grouping;
    const struct dimension *dimension = dimension_named(name);
    struct field key;

    if (!dimension && period_unit_named(name) == PERIOD_NONE)
        return fail(error, ERROR_USAGE, "--by cannot take \"%s\"; it takes %s", name,
                    report_parameters[0].help);
    if (find_field(report, name, &key))
        return true;
    if (!dimension && grouping->unit != PERIOD_NONE)
        return fail(error, ERROR_USAGE, "--by takes only one of day, week, month, quarter and year");
    key = (struct field){ .is_period = !dimension, .place = grouping->by_count };
    if (dimension)
        grouping->by[grouping->by_count++] = dimension;
    else
        grouping->unit = period_unit_named(name);
    g_array_append_val(report->keys, key);
    return true;
}

static bool need_field(const struct report *report, const char *name, struct field *field, GError **error)
{
    if (find_field(report, name, field))
        return true;
    if (dimension_named(name) || period_unit_named(name) != PERIOD_NONE)
        return fail(error, ERROR_USAGE, "%s is a field only if it is in --by", name);
    return fail(error, ERROR_USAGE, "there is no field \"%s\"; --help-fields lists them", name);
}

static bool add_field(struct report *report, const char *name, GError **error)
{
    struct field field;

    if (!need_field(report, name, &field, error))
        return false;
    for (size_t i = 0; i < report->fields->len; i++)
        if (column_of(report, g_array_index(report->fields, struct field, i)).name ==
            column_of(report, field).name)
            return true;
    g_array_append_val(report->fields, field);
    return true;
}

static bool add_each(struct report *report, const char *list,
                     bool (*add)(struct report *report, const char *name, GError **error), GError **error)
{
    g_auto(GStrv) names = list ? text_split_list(list) : NULL;

    for (char **name = names; name && *name; name++)
        if (**name && !add(report, *name, error))
            return false;
    return true;
}

static bool read_request(struct report *report, const params_t *params, GError **error)
{
    const char *sort = params_get(params, "sort"), *top = params_get(params, "top");
    const char *by = params_get(params, "by");

    if (params_has(params, "waste"))
        sort = sort ? sort : "wasted_core_hours";
    if (!add_each(report,
                  by                            ? by
                  : params_has(params, "waste") ? "user"
                                                : NULL,
                  add_key, error) ||
        !add_each(report, params_get(params, "fields"), add_field, error))
        return false;
    if (top && (!parse_count(top, &report->top) || report->top == 0))
        return fail(error, ERROR_USAGE, "--top takes a number from 1 up, not \"%s\"", top);
    report->is_for_people = params_has(params, "for-people");
    report->is_reversed = params_has(params, "reverse");
    report->ranks_in_periods = report->grouping.unit != PERIOD_NONE && report->grouping.by_count > 0;
    if (!sort && !top && report->grouping.unit != PERIOD_NONE && !report->ranks_in_periods)
        sort = period_names[report->grouping.unit];
    return need_field(report, sort ? sort : "core_seconds", &report->sort, error);
}

/* People get what fits a terminal and has something to say; programs get every field. */
static void add_default_fields(struct report *report)
{
    static const char *const for_people[] = { "jobs", "users",   "core_hours", "percent",  "gpu_hours",
                                              "cost", "cpu_eff", "mem_eff",    "time_eff", "gpu_eff" };
    g_autoptr(GArray) rates = rates_read(report->store);
    bool has_rates = rates->len > 0;
    struct field field;

    for (const struct measure *measure = measures; !report->is_for_people && measure->value; measure++)
        if (!measure->is_extra && (has_rates || measure->sum != SUM_COST))
            add_field(report, measure->column.name, NULL);
    for (size_t i = 0; report->is_for_people && i < G_N_ELEMENTS(for_people); i++) {
        const char *name = for_people[i];
        find_field(report, name, &field);
        struct value total = value_of(report, field, &report->grouping.total);
        bool is_idle = field.measure->sum == SUM_COST
                           ? !has_rates
                           : i > 2 && (total.kind != VALUE_REAL || total.real == 0);
        bool is_plain = (strcmp(name, "users") == 0 && find_field(report, "user", &field)) ||
                        (strcmp(name, "percent") == 0 && report->keys->len == 0);
        if (!is_idle && !is_plain)
            add_field(report, name, NULL);
    }
}

static void complete_fields(struct report *report, const params_t *params)
{
    bool is_chosen = report->fields->len > 0, names_a_key = false, shows_sort = false;

    if (!is_chosen && params_has(params, "waste"))
        add_each(report, WASTE_FIELDS, add_field, NULL);
    else if (!is_chosen)
        add_default_fields(report);
    for (size_t i = 0; i < report->fields->len; i++) {
        const struct measure *measure = g_array_index(report->fields, struct field, i).measure;
        names_a_key |= !measure;
        shows_sort |= measure == report->sort.measure;
    }
    if (!is_chosen && !shows_sort && report->sort.measure && params_has(params, "sort"))
        g_array_append_val(report->fields, report->sort);
    if (!is_chosen || (report->is_for_people && !names_a_key))
        g_array_prepend_vals(report->fields, report->keys->data, report->keys->len);
}

/* Sizes, and users known only by number, go by their number. */
static int compare_labels(const char *a, const char *b)
{
    int64_t number_a = INT64_MAX, number_b = INT64_MAX;
    const char *rest_a = a, *rest_b = b;

    if (!a || !b)
        return !a - !b;
    scan_count(&rest_a, &number_a);
    scan_count(&rest_b, &number_b);
    return number_a != number_b ? (number_a > number_b) - (number_a < number_b) : strcmp(a, b);
}

static int compare_by(const struct report *report, struct field field, const struct group *a,
                      const struct group *b)
{
    if (field.is_period)
        return (a->period > b->period) - (a->period < b->period);
    if (is_tree_column(report, field) && a->labels[field.place] && b->labels[field.place]) {
        g_autofree char *path_a = path_of(report, a->labels[field.place]),
                        *path_b = path_of(report, b->labels[field.place]);
        return strcmp(path_a, path_b);
    }
    if (!field.measure)
        return a->labels[field.place] == b->labels[field.place]
                   ? 0
                   : compare_labels(a->labels[field.place], b->labels[field.place]);
    return value_compare(value_of(report, field, b), value_of(report, field, a));
}

static int compare_keys(const void *first, const void *second, void *data)
{
    const struct report *report = data;
    int order = 0;

    for (size_t i = 0; order == 0 && i < report->keys->len; i++)
        order = compare_by(report, key_at(report, i), *(struct group *const *)first,
                           *(struct group *const *)second);
    return order;
}

static int compare_ranks(const void *first, const void *second, void *data)
{
    const struct report *report = data;
    const struct group *a = *(struct group *const *)first, *b = *(struct group *const *)second;

    if (report->ranks_in_periods && a->period != b->period)
        return a->period > b->period ? 1 : -1;
    int order = compare_by(report, report->sort, a, b);
    /* Those that do not say come last either way. */
    if (report->is_reversed &&
        value_of(report, report->sort, a).kind == value_of(report, report->sort, b).kind)
        order = -order;
    return order ? order : compare_keys(first, second, data);
}

/* Returns the groups to show, in order. */
static GPtrArray *rank(struct report *report, bool is_sorted)
{
    GPtrArray *groups = report->grouping.groups, *shown = g_ptr_array_new();
    int64_t place = 0;

    g_ptr_array_sort_with_data(groups, compare_ranks, report);
    for (size_t i = 0; i < groups->len; i++, place++) {
        struct group *group = groups->pdata[i];
        if (report->ranks_in_periods && i > 0 &&
            group->period != ((struct group *)groups->pdata[i - 1])->period)
            place = 0;
        if (place < report->top)
            g_ptr_array_add(shown, group);
        else
            tally_add(&report->others.tally, &group->tally, 1);
    }
    /* --by project,month reads as each project's history. */
    if ((report->grouping.is_tree || (report->ranks_in_periods && !key_at(report, 0).is_period)) &&
        !is_sorted)
        g_ptr_array_sort_with_data(shown, compare_keys, report);
    return shown;
}

/* A footer has its `title` in the first column of names. */
static void add_line(const struct report *report, table_t *result, const struct group *group,
                     const char *title)
{
    g_autofree struct value *row = g_new(struct value, report->fields->len);
    const char *unused_title = title;

    for (size_t i = 0; i < report->fields->len; i++) {
        struct field field = g_array_index(report->fields, struct field, i);
        row[i] = title && !field.measure ? value_text(g_steal_pointer(&unused_title))
                                         : value_of(report, field, group);
    }
    (title ? table_add_footer : table_add_row)(result, row);
}

static void add_notes(const struct report *report, table_t *result)
{
    const struct group *total = &report->grouping.total;
    g_autoptr(GString) partial = g_string_new(NULL);

    for (size_t i = 0; i < report->fields->len; i++) {
        const struct measure *measure = g_array_index(report->fields, struct field, i).measure;
        if (measure && measure_is_partial(measure, total) &&
            (total->tally.sums[measure->sum] > 0 || measure->sum == SUM_CORE_MS))
            g_string_append_printf(partial, "%s%s", partial->len ? ", " : "", measure->column.name);
    }
    if (partial->len > 0)
        table_add_note(result, "the logs of some runs do not give %s; those runs are left out of such sums",
                       partial->str);
    if (report->grouping.undated_jobs > 0)
        table_add_note(result,
                       "runs with no start or end are in no window or period; there are %" G_GINT64_FORMAT,
                       report->grouping.undated_jobs);
    if (report->grouping.groups->len == 0 && report->is_for_people)
        table_add_note(result, "no run that has ended matches");
}

static void fill(struct report *report, const params_t *params, table_t *result)
{
    g_autoptr(GPtrArray) shown = rank(report, params_has(params, "sort"));

    for (size_t i = 0; i < report->fields->len; i++)
        table_add_column(result, column_of(report, g_array_index(report->fields, struct field, i)));
    result->has_sections =
        report->ranks_in_periods && (key_at(report, 0).is_period || !params_has(params, "sort"));
    if (report->keys->len == 0)
        add_line(report, result, &report->grouping.total, NULL);
    for (size_t i = 0; report->keys->len > 0 && i < shown->len; i++)
        add_line(report, result, shown->pdata[i], NULL);
    if (shown->len < report->grouping.groups->len && !report->grouping.is_tree)
        add_line(report, result, &report->others, "others");
    if (report->keys->len > 0 && shown->len > 0)
        add_line(report, result, &report->grouping.total, "total");
    add_notes(report, result);
}

static void add_project_totals(const struct report *report, const struct request *request,
                               selection_t *selection, table_t *result)
{
    bool names_projects = params_has(request->params, "project"), is_coarse = true;

    for (size_t i = 0; i < report->grouping.by_count; i++) {
        is_coarse &= dimension_is_coarse(report->grouping.by[i]);
        names_projects |= report->grouping.by[i] == dimension_named("project");
    }
    if (names_projects)
        selection_add_project_totals(selection, request, is_coarse, result);
}

bool report_run(const struct request *request, table_t *result, GError **error)
{
    __attribute__((cleanup(report_clear))) struct report report = {
        request->store,
        .grouping.unit = PERIOD_NONE,
        .keys = g_array_new(FALSE, FALSE, sizeof(struct field)),
        .fields = g_array_new(FALSE, FALSE, sizeof(struct field)),
        .top = INT64_MAX,
        .others.users = UNKNOWN,
    };

    if (!read_request(&report, request->params, error))
        return false;
    g_autoptr(selection_t) selection = selection_new(request, error);
    if (selection)
        add_project_totals(&report, request, selection, result);
    if (!selection || !grouping_sum(&report.grouping, request->store, selection, error))
        return false;
    complete_fields(&report, request->params);
    fill(&report, request->params, result);
    return true;
}

void report_describe_fields(table_t *description)
{
    for (size_t i = 0; i < DIMENSION_COUNT; i++)
        ADD_ROW(description, value_text(dimensions[i].name), value_text(dimensions[i].help));
    for (const char *const *name = period_names; *name; name++)
        ADD_ROW(description, value_text(*name), value_text("the period, in the zone of --tz"));
    for (const struct measure *measure = measures; measure->value; measure++)
        ADD_ROW(description, value_text(measure->column.name), value_text(measure->column.help));
}
