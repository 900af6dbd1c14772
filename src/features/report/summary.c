/*
 * The `summary` operation: a period's main figures beside those of the period before. It counts nothing
 * itself. It asks `report` about each section, as the same caller, and lays the answers side by side.
 */
#include "render/summary.h"
#include "base/amount.h"
#include "base/period.h"
#include "features/report/comparison.h"
#include "features/report/operations.h"
#include "features/report/report_call.h"
#include "features/report/selection.h"
#include "features/report/summary_sections.h"
#include "features/report/summary_windows.h"
#include "store/rates.h"

#define DEFAULT_TOP 15
#define TREND_FIGURES "core_hours,gpu_hours,jobs,users,utilisation,cpu_eff,cost"

/* The options that are passed on to `report` as they are. */
#define FILTERS "cluster", "project", "tree", "partition", "where"

enum side { CURRENT, PREVIOUS, SIDES };

/* What `report` has said of one section. A side has no table if there is no comparison. */
typedef struct answers {
    table_t *tables[SIDES];
} answers_t;

static void answers_clear(answers_t *answers)
{
    table_free(answers->tables[CURRENT]);
    table_free(answers->tables[PREVIOUS]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(answers_t, answers_clear)

struct comparison {
    const struct request *request;
    const summary_windows_t *windows;
    const answers_t *totals;
    table_t *result;
    int64_t top;
    int64_t priced_since; /* of first_rate_time() */
    bool is_whole;        /* all sections are wanted */
};

/* One group, such as a project or a month, in both periods. */
struct pair {
    const char *section, *name;
    const struct value *rows[SIDES]; /* NULL where `report` has no row for it */
    struct span spans[SIDES];        /* empty where nothing can be said of it */
};

static bool is_empty(struct span span)
{
    return span.from >= span.until;
}

/* Adds a row that says something about the figures, and is none of them. */
static void add_remark(const struct comparison *comparison, const char *section, const char *kind,
                       const char *text)
{
    const struct value row[10] = { value_text(section), value_text(text), value_text(kind) };

    if (comparison->is_whole && text)
        table_add_row(comparison->result, row);
}

static bool has_note(const table_t *table, const char *note)
{
    return g_ptr_array_find_with_equal_func(table->notes, note, g_str_equal, NULL);
}

static void add_note(const struct comparison *comparison, const char *section, const char *note)
{
    add_remark(comparison, section, "note", note);
    if (!has_note(comparison->result, note))
        table_add_note(comparison->result, "%s", note);
}

static void pass_on_notes(const struct comparison *comparison, const char *section, const answers_t *answers)
{
    const table_t *current = answers->tables[CURRENT], *previous = answers->tables[PREVIOUS];

    for (size_t i = 0; i < current->notes->len; i++)
        add_note(comparison, section, current->notes->pdata[i]);
    for (size_t i = 0; previous && i < previous->notes->len; i++) {
        g_autofree char *note = g_strconcat("in the period before, ", previous->notes->pdata[i], NULL);
        if (!has_note(current, previous->notes->pdata[i]))
            add_note(comparison, section, note);
    }
}

/* The period before is asked for all its rows, since today's top ones may have been small then. */
static table_t *ask(const struct comparison *comparison, const struct section *section, enum side side,
                    GError **error)
{
    const summary_windows_t *windows = comparison->windows;
    g_autoptr(params_t) params = params_new();

    report_pass_on(comparison->request->params, params, (const char *const[]){ "tz", FILTERS, NULL });
    if (section->by) {
        params_set(params, "by", section->by);
        params_set(params, "fields", section->by);
    }
    params_append(params, "fields", section->figures);
    if (section->sort || section->others)
        params_set(params, "sort", section->sort ? section->sort : "core_seconds");
    if (section->others && side == CURRENT)
        params_set_number(params, "top", comparison->top);
    if (section->is_top_of_tree) {
        params_set(params, "tree", "true");
        params_set(params, "depth", "1");
    }
    return report_call(comparison->request, params, windows->zone,
                       side == CURRENT ? windows->current : windows->previous, error);
}

static bool ask_both(const struct comparison *comparison, const struct section *section, answers_t *answers,
                     GError **error)
{
    for (enum side side = CURRENT; side < (comparison->windows->is_comparable ? SIDES : PREVIOUS); side++) {
        answers->tables[side] = ask(comparison, section, side, error);
        if (!answers->tables[side])
            return false;
    }
    pass_on_notes(comparison, section->name, answers);
    return true;
}

/* A group that has no row used nothing. That makes its sums 0, provided that the logs give such sums. */
static struct value figure_of_absent(const struct comparison *comparison, enum side side, const char *figure)
{
    static const char *const sums[] = { "core_hours", "gpu_hours", "jobs", "users", "cost", NULL };
    const char *sum = g_str_equal(figure, "percent") ? "core_hours" : figure;

    if (g_strv_contains(sums, sum) &&
        table_cell(comparison->totals->tables[side], 0, sum).kind != VALUE_UNKNOWN)
        return value_real(0);
    return value_unknown();
}

static struct value figure_of(const struct comparison *comparison, const struct pair *pair, enum side side,
                              const table_t *table, size_t index)
{
    const struct column *column = table_column(table, index);

    if (is_empty(pair->spans[side]))
        return value_unknown();
    if (!pair->rows[side])
        return figure_of_absent(comparison, side, column->name);
    const struct value value = pair->rows[side][index];
    if (value.kind != VALUE_INTEGER)
        return value;
    return value_real((double)value.integer / (double)(column->type == COLUMN_CREDITS ? CREDIT : 1));
}

static bool is_priced(const struct comparison *comparison, struct span span)
{
    return comparison->priced_since <= span.from;
}

static struct value bound_of(struct span span, int64_t instant)
{
    return is_empty(span) ? value_unknown() : value_integer(instant);
}

/* Adds a row for each of the table's figures. */
static void add_pair(const struct comparison *comparison, const table_t *table, const struct pair *pair)
{
    const struct span current = pair->spans[CURRENT], previous = pair->spans[PREVIOUS];

    for (size_t i = 0; i < table->columns->len; i++) {
        const struct column *column = table_column(table, i);
        const bool is_cost = column->type == COLUMN_CREDITS;
        if (column->type == COLUMN_TEXT || (is_cost && !is_known(comparison->priced_since)))
            continue;
        const struct value value = figure_of(comparison, pair, CURRENT, table, i);
        struct value before = figure_of(comparison, pair, PREVIOUS, table, i);
        if (is_cost && !is_priced(comparison, previous))
            before = value_unknown();
        ADD_ROW(comparison->result, value_text(pair->section), value_text(pair->name),
                value_text(column->name), value, before, compared_change(column->type, value, before),
                bound_of(current, current.from), bound_of(current, current.until),
                bound_of(previous, previous.from), bound_of(previous, previous.until));
    }
}

static struct pair pair_of_periods(const struct comparison *comparison, const char *section)
{
    const summary_windows_t *windows = comparison->windows;
    struct pair pair = { .section = section, .spans[CURRENT] = windows->current };

    if (windows->is_comparable)
        pair.spans[PREVIOUS] = windows->previous;
    return pair;
}

static bool add_headlines(const struct comparison *comparison, const struct section *section,
                          answers_t *answers, GError **error)
{
    struct pair pair = pair_of_periods(comparison, section->name);

    if (!ask_both(comparison, section, answers, error))
        return false;
    pair.rows[CURRENT] = table_row(answers->tables[CURRENT], 0);
    if (answers->tables[PREVIOUS])
        pair.rows[PREVIOUS] = table_row(answers->tables[PREVIOUS], 0);
    add_pair(comparison, answers->tables[CURRENT], &pair);
    return true;
}

/* Returns the row whose first cell is this name, or NULL. There may be no table. */
static const struct value *row_named(const table_t *table, const char *name)
{
    for (size_t i = 0; table && i < table_rows(table); i++)
        if (g_strcmp0(text_of_value(table_row(table, i)[0]), name) == 0)
            return table_row(table, i);
    return NULL;
}

static void add_group(const struct comparison *comparison, const struct section *section,
                      const answers_t *answers, const char *name)
{
    struct pair pair = pair_of_periods(comparison, section->name);

    pair.name = name;
    pair.rows[CURRENT] = row_named(answers->tables[CURRENT], name);
    pair.rows[PREVIOUS] = row_named(answers->tables[PREVIOUS], name);
    add_pair(comparison, answers->tables[CURRENT], &pair);
}

static bool add_section(const struct comparison *comparison, const struct section *section, GError **error)
{
    g_auto(answers_t) answers = { 0 };

    add_remark(comparison, section->name, "by", section->by);
    if (!ask_both(comparison, section, &answers, error))
        return false;
    const table_t *current = answers.tables[CURRENT], *previous = answers.tables[PREVIOUS];
    int64_t room = section->others ? comparison->top - (int64_t)table_rows(current) : INT64_MAX;

    for (size_t i = 0; i < table_rows(current); i++)
        add_group(comparison, section, &answers, text_of_value(table_row(current, i)[0]));
    /* Those that have gone since are listed too, as far as there is room. */
    for (size_t i = 0; previous && i < table_rows(previous) && room > 0; i++) {
        const char *name = text_of_value(table_row(previous, i)[0]);
        if (row_named(current, name))
            continue;
        add_group(comparison, section, &answers, name);
        room--;
    }
    /* Where --top has left some out, the footer has their sum above the total. */
    if (current->footer->len > current->columns->len) {
        const struct pair rest = { .section = section->others,
                                   .rows[CURRENT] = (const struct value *)current->footer->data,
                                   .spans[CURRENT] = comparison->windows->current };
        add_pair(comparison, current, &rest);
    }
    return true;
}

static enum period_unit unit_of_trend(struct span span)
{
    const int64_t days = (span.until - span.from) / DAY;

    if (days <= 45)
        return PERIOD_DAY;
    return days <= 1100 ? PERIOD_MONTH : PERIOD_YEAR;
}

/* Sets one side of the pair to a period. With no row, a period in a gap of the store is unknown. */
static void place_period(const struct comparison *comparison, const answers_t *answers, enum side side,
                         const struct period *period, struct pair *pair)
{
    const struct span span = { period->since, period->until };

    pair->rows[side] = row_named(answers->tables[side], period->label);
    if (summary_windows_hold(comparison->windows, span) || (side == CURRENT && pair->rows[side]))
        pair->spans[side] = span;
}

/* Adds the figures of each day, month or year, beside those of the same one in the period before. */
static bool add_trend(const struct comparison *comparison, GError **error)
{
    const summary_windows_t *windows = comparison->windows;
    const enum period_unit unit = unit_of_trend(windows->current);
    const struct section section = { "trend", period_names[unit], TREND_FIGURES };
    g_auto(answers_t) answers = { 0 };

    add_remark(comparison, section.name, "by", section.by);
    if (!ask_both(comparison, &section, &answers, error))
        return false;
    /* Otherwise the periods are cut in unlike places, and a whole month might be set against a few days. */
    const bool are_in_step =
        unit == PERIOD_DAY || (windows->months > 0 && (unit == PERIOD_MONTH || windows->months % 12 == 0));
    g_autoptr(GArray) current =
        periods_between(unit, windows->zone, windows->current.from, windows->current.until);
    g_autoptr(GArray) previous =
        windows->is_comparable && are_in_step
            ? periods_between(unit, windows->zone, windows->previous.from, windows->previous.until)
            : NULL;

    for (size_t i = 0; i < current->len; i++) {
        const struct period *period = &g_array_index(current, struct period, i);
        struct pair pair = { .section = section.name, .name = period->label };
        place_period(comparison, &answers, CURRENT, period, &pair);
        if (previous && i < previous->len)
            place_period(comparison, &answers, PREVIOUS, &g_array_index(previous, struct period, i), &pair);
        add_pair(comparison, answers.tables[CURRENT], &pair);
    }
    return true;
}

/* Returns when the first rate began, or UNKNOWN if none had by the end of the span. */
static int64_t first_rate_time(store_t *store, struct span span)
{
    g_autoptr(GArray) rates = rates_read(store);
    int64_t first = INT64_MAX;

    for (size_t i = 0; i < rates->len; i++)
        first = MIN(first, g_array_index(rates, struct rate, i).since);
    return first < span.until ? first : UNKNOWN;
}

/* Says what the summary is about, and what a reader must know of all its figures. */
static void add_about(const struct comparison *comparison)
{
    const struct request *request = comparison->request;
    const summary_windows_t *windows = comparison->windows;
    g_autoptr(GString) until = g_string_new(NULL);

    zone_append_time(windows->zone, until, windows->asked.until, true);
    add_remark(comparison, "about", "until", until->str);
    add_remark(comparison, "about", "site", config_get(request->config, "bank", "site_name"));
    for (const char *const *filter = (const char *const[]){ FILTERS, NULL }; *filter; filter++)
        add_remark(comparison, "about", *filter, params_get(request->params, *filter));
    for (size_t i = 0; i < windows->notes->len; i++)
        add_note(comparison, "about", windows->notes->pdata[i]);
    if (!reads_everything(&request->caller)) {
        g_autofree char *note = g_strdup_printf("only what %s may see is counted", request->caller.user);
        add_remark(comparison, "about", "viewer", request->caller.user);
        add_note(comparison, "about", note);
    }
    if (is_known(comparison->priced_since) && !is_priced(comparison, windows->current))
        add_note(comparison, "about",
                 "the period began without rates, and until the first one a core hour cost one credit");
    else if (windows->is_comparable && is_known(comparison->priced_since) &&
             !is_priced(comparison, windows->previous))
        add_note(comparison, "about", "cost is not compared, since the period before began without rates");
}

static bool run_summary(const struct request *request, table_t *result, GError **error)
{
    g_auto(answers_t) totals = { 0 }, waits = { 0 };
    struct comparison comparison = {
        .request = request,
        .totals = &totals,
        .result = result,
        .top = DEFAULT_TOP,
        .is_whole = params_has(request->params, "all"),
    };

    if (!selection_check_tree(request->params, error) ||
        (params_has(request->params, "top") && !summary_read_top(request->params, &comparison.top, error)))
        return false;
    g_autoptr(GArray) sections = summary_sections(request, error);
    g_autoptr(summary_windows_t) windows = sections ? summary_windows_new(request, error) : NULL;
    if (!windows)
        return false;
    comparison.windows = windows;
    comparison.priced_since = first_rate_time(request->store, windows->current);

    ADD_COLUMNS(result, { "section", COLUMN_TEXT }, { "name", COLUMN_TEXT }, { "figure", COLUMN_TEXT },
                { "value", COLUMN_REAL }, { "previous", COLUMN_REAL }, { "change", COLUMN_REAL },
                { "since", COLUMN_TIME }, { "until", COLUMN_TIME }, { "previous_since", COLUMN_TIME },
                { "previous_until", COLUMN_TIME });
    if (!windows->has_runs) {
        table_add_notes(result, windows->notes);
        return true;
    }
    add_about(&comparison);
    if (!add_headlines(&comparison, &total_section, &totals, error) ||
        !add_headlines(&comparison, &queue_section, &waits, error))
        return false;
    if (table_cell(totals.tables[CURRENT], 0, "jobs").integer == 0)
        add_note(&comparison, "about", "no run that ended in the period matches");
    if (!comparison.is_whole)
        return true;
    if (!add_trend(&comparison, error))
        return false;
    for (size_t i = 0; i < sections->len; i++)
        if (!add_section(&comparison, &g_array_index(sections, struct section, i), error))
            return false;
    return true;
}

static const struct parameter parameters[] = {
    { "since", "TIME", "from this time on (default: the start of this fiscal year)", .letter = 'S',
      .type = PARAMETER_TIME },
    { "until", "TIME", "up to but not including this time (default: a year later)", .letter = 'E',
      .type = PARAMETER_END_TIME },
    { "fiscal-year", "YEAR", "this fiscal year, named after the year in which it ends: 2026 or FY2026",
      .excludes = "since until" },
    { "compare", "WITH", "the `previous` period, which is the default, or the same one a `year` earlier",
      .type = PARAMETER_CHOICE, .choices = CHOICES("previous", "year") },
    { "cluster", "LIST", "only these clusters", .letter = 'M', .type = PARAMETER_LIST },
    { "project", "LIST", "only these projects; their users are then listed too", .type = PARAMETER_LIST },
    { "tree", NULL, "take in the projects below those" },
    { "partition", "LIST", "only these partitions or queues", .letter = 'r', .type = PARAMETER_LIST },
    { "where", "LIST", "only these values of attributes: project.department=physics; may be repeated",
      .type = PARAMETER_LIST, .choices = CHOICES(ATTRIBUTE_CHOICES) },
    { "department", "ATTRIBUTE", "what stands for departments, such as user.faculty (default: department)",
      .choices = CHOICES("user.", "project."), .refuses_empty = true },
    { "top", "N", "how many departments, projects, users and partitions are named (default 15)",
      .type = PARAMETER_COUNT },
    { "all", NULL, "every figure of the page, and not only the headline ones" },
    { 0 },
};

const struct operation summary_operation = {
    .name = "summary",
    .summary = "Set a year's figures beside those of the year before, or write them as one page",
    .examples = "  corehour summary --since 2026 --until 2027 --html 2026.html\n"
                "  corehour summary --since 2026 --project physics --tree --html physics.html\n"
                "  corehour summary --since 2026-07 --department user.faculty --all --csv\n",
    .parameters = { parameters },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = run_summary,
};
