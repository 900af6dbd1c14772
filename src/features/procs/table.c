/* The table of `procs --by`. */
#include "base/text.h"
#include "features/procs/procs.h"
#include "features/procs/totals.h"

#include <string.h>

enum {
    PROCESSES,
    RUNNING,
    USERS,
    HOSTS,
    CPU,
    PERCENT,
    CPU_HOURS,
    USER_CPU,
    SYSTEM_CPU,
    ELAPSED,
    MINOR,
    MAJOR,
    FAILURES,
    KILLED,
    AMBIGUOUS,
    MEASURES
};

const struct column proc_measures[MEASURES + 1] = {
    { "processes", COLUMN_COUNT, "how many ended in the window, or were last seen running in it" },
    { "running", COLUMN_COUNT, "how many of those had not ended at their node's last sample" },
    { "users", COLUMN_COUNT, "how many users had any" },
    { "hosts", COLUMN_COUNT, "on how many nodes" },
    { "cpu_seconds", COLUMN_REAL, "user and system CPU time" },
    { "percent", COLUMN_PERCENT, "its part of all the CPU time shown" },
    { "cpu_hours", COLUMN_REAL, "user and system CPU time, in hours" },
    { "user_seconds", COLUMN_REAL, "CPU time in the program" },
    { "system_seconds", COLUMN_REAL, "CPU time in the kernel" },
    { "elapsed_seconds", COLUMN_REAL, "the time from start to end, summed" },
    { "minor_faults", COLUMN_COUNT, "page faults that read nothing" },
    { "major_faults", COLUMN_COUNT, "page faults that read from a disk" },
    { "failures", COLUMN_COUNT, "how many exited with a status other than 0, or were killed" },
    { "killed", COLUMN_COUNT, "how many of those a signal ended" },
    { "ambiguous", COLUMN_COUNT, "how many cannot be given to one job" },
};

/* A field is a dimension's number, or one of these. */
enum { PERIOD_FIELD = PROC_DIMENSIONS, FIRST_MEASURE };

struct job_table {
    proc_totals_t totals;
    enum period_unit unit;
    GArray *keys, *fields; /* of int */
    int sort;
    bool is_reversed, is_for_people, ranks_in_periods;
};

static void sheet_clear(struct job_table *sheet)
{
    proc_totals_clear(&sheet->totals);
    g_array_unref(sheet->keys);
    g_array_unref(sheet->fields);
}

static struct value whole(__int128 sum)
{
    return sum > INT64_MAX ? value_unknown() : value_quantity((int64_t)sum);
}

static __int128 cpu_of(const struct proc_group *group)
{
    return group->sums[PROC_SUM_USER_CPU] + group->sums[PROC_SUM_SYSTEM_CPU];
}

static struct value measure(const struct job_table *sheet, int which, const struct proc_group *group)
{
    const __int128 *sums = group->sums, all = cpu_of(&sheet->totals.all);
    const __int128 figures[MEASURES] = {
        [PROCESSES] = sums[PROC_SUM_COUNT],
        [RUNNING] = sums[PROC_SUM_RUNNING],
        [USERS] = group->users,
        [HOSTS] = group->hosts,
        [CPU] = cpu_of(group),
        [CPU_HOURS] = cpu_of(group),
        [USER_CPU] = sums[PROC_SUM_USER_CPU],
        [SYSTEM_CPU] = sums[PROC_SUM_SYSTEM_CPU],
        [ELAPSED] = sums[PROC_SUM_ELAPSED],
        [MINOR] = sums[PROC_SUM_MINOR_FAULTS],
        [MAJOR] = sums[PROC_SUM_MAJOR_FAULTS],
        [FAILURES] = sums[PROC_SUM_FAILURES],
        [KILLED] = sums[PROC_SUM_KILLS],
        [AMBIGUOUS] = sums[PROC_SUM_AMBIGUOUS],
    };

    if (which == PERCENT)
        return all > 0 ? value_real(100 * (double)cpu_of(group) / (double)all) : value_unknown();
    if (proc_measures[which].type == COLUMN_REAL)
        return value_real((double)figures[which] / (which == CPU_HOURS ? HOUR * TICKS : TICKS));
    return whole(figures[which]);
}

static struct value value_of(const struct job_table *sheet, int field, const struct proc_group *group)
{
    if (field >= FIRST_MEASURE)
        return measure(sheet, field - FIRST_MEASURE, group);
    if (field == PERIOD_FIELD)
        return value_text(group->period.label);
    return value_text(group->labels[field] || !sheet->is_for_people ? group->labels[field] : NO_LABEL);
}

static struct column column_of(const struct job_table *sheet, int field)
{
    return field >= FIRST_MEASURE  ? proc_measures[field - FIRST_MEASURE]
           : field == PERIOD_FIELD ? (struct column){ period_names[sheet->unit], COLUMN_TEXT }
                                   : proc_dimensions[field];
}

static int field_at(const GArray *fields, size_t place)
{
    return g_array_index(fields, int, place);
}

static bool has_field(const GArray *fields, int field)
{
    for (size_t i = 0; i < fields->len; i++)
        if (field_at(fields, i) == field)
            return true;
    return false;
}

static void add_field(GArray *fields, int field)
{
    if (!has_field(fields, field))
        g_array_append_val(fields, field);
}

static bool read_keys(struct job_table *sheet, const char *by, GError **error)
{
    g_auto(GStrv) names = text_split_list(by);

    for (char **name = names; *name; name++) {
        int64_t dimension = column_place(proc_dimensions, *name);
        enum period_unit unit = period_unit_named(*name);
        if (!**name)
            continue;
        if (!is_known(dimension) && unit == PERIOD_NONE)
            return fail(error, ERROR_USAGE, "--by cannot take \"%s\"; it takes %s", *name,
                        procs_parameters[0].help);
        if (unit != PERIOD_NONE && sheet->unit != PERIOD_NONE && unit != sheet->unit)
            return fail(error, ERROR_USAGE, "--by takes only one of day, week, month, quarter and year");
        if (is_known(dimension))
            sheet->totals.is_by[dimension] = true;
        else
            sheet->unit = unit;
        add_field(sheet->keys, is_known(dimension) ? (int)dimension : PERIOD_FIELD);
    }
    sheet->ranks_in_periods = sheet->unit != PERIOD_NONE && sheet->keys->len > 1;
    return true;
}

static bool find_field(const struct job_table *sheet, const char *name, int *field, GError **error)
{
    *field = FIRST_MEASURE + (int)column_place(proc_measures, name);
    if (*field >= FIRST_MEASURE)
        return true;
    for (size_t i = 0; i < sheet->keys->len; i++) {
        *field = field_at(sheet->keys, i);
        if (g_ascii_strcasecmp(column_of(sheet, *field).name, name) == 0)
            return true;
    }
    if (is_known(column_place(proc_dimensions, name)) || period_unit_named(name) != PERIOD_NONE)
        return fail(error, ERROR_USAGE, "%s is a field only if it is in --by", name);
    if (is_known(column_place(proc_record_fields, name)))
        return fail(error, ERROR_USAGE, "%s is a field only with --list", name);
    return fail(error, ERROR_USAGE, "there is no field \"%s\"; --help-fields lists them", name);
}

/* Fields that name none of them ask for the total. */
static const char *usual_keys(const params_t *params, char **fields)
{
    const char *const *names = (const char *const *)fields;

    if (params_has(params, "job") && (!*fields || g_strv_contains(names, "command")))
        return "command";
    bool names_any = !*fields || g_strv_contains(names, "user") || g_strv_contains(names, "host");
    return params_has(params, "outside-jobs") && names_any ? "user,host" : "";
}

static bool read_request(struct job_table *sheet, const params_t *params, GError **error)
{
    const char *by = params_get(params, "by"), *sort = params_get(params, "sort");
    g_auto(GStrv) names = text_split_list(params_has(params, "fields") ? params_get(params, "fields") : "");
    int field;

    if (!read_keys(sheet, by ? by : usual_keys(params, names), error))
        return false;
    for (char **name = names; *name; name++) {
        if (**name && !find_field(sheet, *name, &field, error))
            return false;
        if (**name)
            add_field(sheet->fields, field);
    }
    sheet->is_for_people = params_has(params, "for-people");
    sheet->is_reversed = params_has(params, "reverse");
    bool is_timeline = sheet->unit != PERIOD_NONE && !sheet->ranks_in_periods && !params_has(params, "top");
    sheet->sort = is_timeline ? PERIOD_FIELD : FIRST_MEASURE + CPU;
    return !sort || find_field(sheet, sort, &sheet->sort, error);
}

static bool is_worth_showing(const struct job_table *sheet, int which)
{
    const struct proc_group *all = &sheet->totals.all;

    if (!sheet->is_for_people)
        return which != AMBIGUOUS || sheet->totals.needs_jobs;
    return which == PROCESSES || which == CPU || which == ELAPSED || which == FAILURES ||
           (which == PERCENT && sheet->keys->len > 0) ||
           (which == USERS && all->users > 1 && !sheet->totals.is_by[BY_USER_NAME] &&
            !sheet->totals.is_by[BY_JOB]) ||
           ((which == RUNNING || which == AMBIGUOUS) && measure(sheet, which, all).integer > 0) ||
           FIRST_MEASURE + which == sheet->sort;
}

static void complete_fields(struct job_table *sheet)
{
    bool is_chosen = sheet->fields->len > 0, names_a_key = false;

    for (size_t i = 0; i < sheet->fields->len; i++)
        names_a_key |= field_at(sheet->fields, i) < FIRST_MEASURE;
    for (int which = 0; !is_chosen && which < MEASURES; which++)
        if (is_worth_showing(sheet, which))
            add_field(sheet->fields, FIRST_MEASURE + which);
    if (!is_chosen || (sheet->is_for_people && !names_a_key))
        g_array_prepend_vals(sheet->fields, sheet->keys->data, sheet->keys->len);
}

static int compare_by(const struct job_table *sheet, int field, const struct proc_group *a,
                      const struct proc_group *b)
{
    if (field == PERIOD_FIELD)
        return (a->since > b->since) - (a->since < b->since);
    if (field >= FIRST_MEASURE)
        return value_compare(value_of(sheet, field, b), value_of(sheet, field, a));
    return text_compare_naturally(&a->labels[field], &b->labels[field]);
}

static int compare_keys(const void *first, const void *second, void *data)
{
    const struct job_table *sheet = data;
    int order = 0;

    for (size_t i = 0; order == 0 && i < sheet->keys->len; i++)
        order = compare_by(sheet, field_at(sheet->keys, i), *(struct proc_group *const *)first,
                           *(struct proc_group *const *)second);
    return order;
}

static int compare_ranks(const void *first, const void *second, void *data)
{
    const struct job_table *sheet = data;
    const struct proc_group *a = *(struct proc_group *const *)first, *b = *(struct proc_group *const *)second;

    if (sheet->ranks_in_periods && a->since != b->since)
        return compare_by(sheet, PERIOD_FIELD, a, b);
    int order = compare_by(sheet, sheet->sort, a, b) * (sheet->is_reversed ? -1 : 1);
    return order ? order : compare_keys(first, second, data);
}

/* Returns the groups to show, and adds the rest to `others`. */
static GPtrArray *rank(struct job_table *sheet, int64_t top, struct proc_group *others)
{
    GPtrArray *groups = sheet->totals.groups, *shown = g_ptr_array_new();
    int64_t place = 0;

    g_ptr_array_sort_with_data(groups, compare_ranks, sheet);
    for (size_t i = 0; i < groups->len; i++, place++) {
        struct proc_group *group = groups->pdata[i];
        if (sheet->ranks_in_periods && i > 0 &&
            group->since != ((struct proc_group *)groups->pdata[i - 1])->since)
            place = 0;
        if (place < top)
            g_ptr_array_add(shown, group);
        else
            proc_group_add(others, group);
    }
    return shown;
}

/* A footer has its `title` in the first column of names. */
static void add_line(const struct job_table *sheet, table_t *result, const struct proc_group *group,
                     const char *title)
{
    struct value row[FIRST_MEASURE + MEASURES];
    const char *unused_title = title;

    for (size_t i = 0; i < sheet->fields->len; i++) {
        int field = field_at(sheet->fields, i);
        row[i] = title && field < FIRST_MEASURE ? value_text(g_steal_pointer(&unused_title))
                                                : value_of(sheet, field, group);
    }
    (title ? table_add_footer : table_add_row)(result, row);
}

static void fill(struct job_table *sheet, int64_t top, bool is_sorted, table_t *result)
{
    struct proc_group others = { .users = UNKNOWN, .hosts = UNKNOWN };
    g_autoptr(GPtrArray) shown = rank(sheet, top, &others);
    bool leads_with_period = sheet->ranks_in_periods && field_at(sheet->keys, 0) == PERIOD_FIELD;

    /* --by user,month reads as each user's history. */
    if (sheet->ranks_in_periods && !leads_with_period && !is_sorted)
        g_ptr_array_sort_with_data(shown, compare_keys, sheet);
    result->has_sections = sheet->ranks_in_periods && (leads_with_period || !is_sorted);
    for (size_t i = 0; i < sheet->fields->len; i++)
        table_add_column(result, column_of(sheet, field_at(sheet->fields, i)));
    if (sheet->keys->len == 0)
        add_line(sheet, result, &sheet->totals.all, NULL);
    for (size_t i = 0; sheet->keys->len > 0 && i < shown->len; i++)
        add_line(sheet, result, shown->pdata[i], NULL);
    if (shown->len < sheet->totals.groups->len)
        add_line(sheet, result, &others, "others");
    if (sheet->keys->len > 0 && shown->len > 0)
        add_line(sheet, result, &sheet->totals.all, "total");
}

static void add_notes(const struct job_table *sheet, const params_t *params, table_t *result)
{
    int64_t ambiguous = (int64_t)sheet->totals.all.sums[PROC_SUM_AMBIGUOUS];

    if (ambiguous > 0 && params_has(params, "job") && !sheet->totals.is_by[BY_MATCH])
        table_add_note(result,
                       "%" G_GINT64_FORMAT
                       " of these processes may not be this job's, going by their user, node and "
                       "time; adding match to --by sets them apart",
                       ambiguous);
    if (sheet->totals.is_estimated)
        table_add_note(result,
                       "the window cuts a quarter of an hour whose single processes have expired, so that "
                       "part is an estimate");
    if (sheet->totals.groups->len == 0 && sheet->is_for_people)
        table_add_note(result, "no process matches");
}

bool procs_sum(const struct request *request, int64_t top, table_t *result, GError **error)
{
    __attribute__((
        cleanup(sheet_clear))) struct job_table sheet = { .unit = PERIOD_NONE,
                                                          .keys = g_array_new(FALSE, FALSE, sizeof(int)),
                                                          .fields = g_array_new(FALSE, FALSE, sizeof(int)) };

    if (!read_request(&sheet, request->params, error) ||
        !(sheet.totals.selection = proc_selection_new(request, sheet.unit, error)))
        return false;
    sheet.totals.needs_jobs = procs_need_store(request->params);
    proc_totals_read(&sheet.totals, result);
    complete_fields(&sheet);
    fill(&sheet, top, params_has(request->params, "sort"), result);
    add_notes(&sheet, request->params, result);
    return store_check(request->store, error);
}
