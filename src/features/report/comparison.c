#include "features/report/comparison.h"

#include "store/days.h"

#include <time.h>

struct value compared_change(enum column_type type, struct value now, struct value before)
{
    if (before.kind == VALUE_UNKNOWN || now.kind == VALUE_UNKNOWN)
        return value_unknown();
    const double difference = number_of_value(now) - number_of_value(before);
    /* An efficiency that goes from 50% to 60% has changed by 10 points, and people would misread 20%. */
    if (type == COLUMN_RATIO || type == COLUMN_PERCENT)
        return value_real(difference);
    return number_of_value(before) > 0 ? value_real(difference / number_of_value(before)) : value_unknown();
}

static struct column column_of(const struct measure *measure, enum aspect aspect)
{
    g_autofree char *name =
        g_strconcat(measure->column.name, aspect == ASPECT_BEFORE ? "_before" : "_change", NULL);
    struct column column = { g_intern_string(name), measure->column.type };

    /* A table has one bar. */
    if (column.type == COLUMN_PERCENT)
        column.type = COLUMN_REAL;
    else if (aspect == ASPECT_CHANGE)
        column.type = COLUMN_RATIO;
    return column;
}

static void *make_columns(G_GNUC_UNUSED void *data)
{
    struct column *columns = g_new(struct column, ASPECTS * measure_count);

    for (size_t i = 0; i < measure_count; i++) {
        columns[i] = measures[i].column;
        for (enum aspect aspect = ASPECT_BEFORE; aspect < ASPECTS; aspect++)
            columns[compared_index(i, aspect)] = column_of(&measures[i], aspect);
    }
    return columns;
}

const struct column *compared_column(size_t index)
{
    static GOnce once = G_ONCE_INIT;
    const struct column *columns = g_once(&once, make_columns, NULL);

    return index < ASPECTS * measure_count ? &columns[index] : NULL;
}

struct value compared_value(size_t index, const struct group *group, const struct group *total)
{
    const struct measure *measure = compared_measure(index);
    const size_t aspect = index / measure_count;

    if (aspect == ASPECT_NOW)
        return measure_value(measure, group, total);
    if (!group->before)
        return value_unknown();
    const struct value before = measure_value(measure, group->before, total->before);
    if (aspect == ASPECT_BEFORE)
        return before;
    return compared_change(measure->column.type, measure_value(measure, group, total), before);
}

static int64_t days_into_period(enum period_unit unit, zone_t *zone, int64_t instant)
{
    return zone_day(zone, instant) - zone_day(zone, period_around(unit, zone, instant).since);
}

static int64_t wall_seconds_later(zone_t *zone, int64_t instant, int64_t seconds)
{
    return zone_instants(zone, zone_wall_time(zone, instant) + seconds).first;
}

/* The same dates of another year begin on another weekday, so weeks go back by 52 whole ones. */
static int64_t year_earlier(zone_t *zone, enum period_unit unit, int64_t instant)
{
    return unit == PERIOD_WEEK ? wall_seconds_later(zone, instant, -52 * 7 * DAY)
                               : months_later(zone, instant, -12);
}

static int month_number(zone_t *zone, int64_t instant)
{
    const struct date date = date_from_days(zone_day(zone, instant));

    return date.year * 12 + date.month;
}

/* Returns the window that comes before the whole one, cut as that is cut at `until`. */
static struct span previous_window(zone_t *zone, struct span whole, int64_t until)
{
    const int64_t from = start_of_window_before(zone, whole.from, whole.until);
    const int months = month_number(zone, whole.until) - month_number(zone, whole.from);

    if (until == whole.until || from < 0)
        return (struct span){ from, whole.from };
    const int64_t cut =
        months_later(zone, whole.from, months) == whole.until
            ? months_later(zone, until, -months)
            : wall_seconds_later(zone, until, zone_wall_time(zone, from) - zone_wall_time(zone, whole.from));
    return (struct span){ from, MIN(cut, whole.from) };
}

bool comparison_windows(const selection_t *selection, enum period_unit unit, struct compared_windows *windows,
                        GError **error)
{
    zone_t *zone = selection->zone;
    const bool is_by_year = g_str_equal(params_get(selection->request->params, "compare"), "year");
    const int64_t present = time(NULL);
    struct span whole = selection->window, now = whole, before;

    /* Half a year beside a whole one would look like a fall by half. */
    if (now.until > present)
        now = selection_allowed_window(selection, (struct span){ now.from, present });
    if (whole.until == LAST_TIME)
        whole = now;
    if (now.from == 0 || now.from >= now.until)
        return fail(error, ERROR_USAGE,
                    "--compare needs a window that has begun; give --since or --fiscal-year");
    if (is_by_year) {
        before = (struct span){ year_earlier(zone, unit, now.from), year_earlier(zone, unit, now.until) };
    } else {
        before = previous_window(zone, whole, now.until);
        /* Otherwise a whole month might stand beside the last days of another. */
        if (unit != PERIOD_NONE && before.from >= 0 &&
            days_into_period(unit, zone, before.from) != days_into_period(unit, zone, now.from))
            return fail(error, ERROR_USAGE,
                        "the window before this one begins elsewhere in its %s, so the periods cannot be "
                        "paired; give whole periods with --since and --until, or use --compare year",
                        period_names[unit]);
    }
    if (before.from < 0 || before.from >= before.until)
        return fail(error, ERROR_USAGE, "this window has no earlier one to compare it with");
    *windows = (struct compared_windows){ .now = now,
                                          .before = selection_allowed_window(selection, before),
                                          .is_cut = now.until < whole.until,
                                          .pairs_dates = is_by_year && unit == PERIOD_DAY };
    return true;
}

struct pairing {
    grouping_t *grouping, *earlier;
    GArray *periods, *periods_before; /* all those of the two windows; a grouping has only those with usage */
    int64_t first_usage;              /* nothing is known of the time before it */
    struct group_set *by_key;         /* the set of the groups of `grouping` */
    zone_t *zone;
    bool pairs_dates;
};

static const struct period *period_at(const GArray *periods, size_t index)
{
    return &g_array_index(periods, struct period, index);
}

/* Returns the place in the other window of the period that goes with a group's, or SIZE_MAX if none does. */
static size_t paired_place(const struct pairing *pairing, const grouping_t *side, const struct group *group)
{
    const bool is_earlier = side == pairing->earlier;
    const GArray *own = is_earlier ? pairing->periods_before : pairing->periods;
    const GArray *other = is_earlier ? pairing->periods : pairing->periods_before;
    const int64_t since = period_at(side->periods, group->period)->since;
    size_t place = periods_find(own, since);

    if (pairing->pairs_dates) {
        const struct date date = date_from_days(zone_day(pairing->zone, since));
        if (date.month == 2 && date.day == 29)
            return SIZE_MAX;
        place = periods_find(other, months_later(pairing->zone, since, is_earlier ? 12 : -12));
    }
    return place < other->len ? place : SIZE_MAX;
}

/* The grouping lacks the periods that come after all usage. Returns the period's index there. */
static size_t index_in_grouping(const struct pairing *pairing, size_t place)
{
    GArray *own = pairing->grouping->periods;
    const size_t first = own->len > 0 ? periods_find(pairing->periods, period_at(own, 0)->since) : 0;

    if (place < first)
        return SIZE_MAX;
    while (first + own->len <= place)
        g_array_append_vals(own, period_at(pairing->periods, first + own->len), 1);
    return place - first;
}

static void pair_earlier_group(const struct pairing *pairing, struct group *before)
{
    const size_t place = paired_place(pairing, pairing->earlier, before);
    const size_t period = place == SIZE_MAX ? SIZE_MAX : index_in_grouping(pairing, place);
    grouping_t *grouping = pairing->grouping;
    const char *labels[MAX_DIMENSIONS];

    if (period == SIZE_MAX)
        return;
    for (size_t i = 0; i < grouping->by_count; i++)
        labels[i] = label_set_intern(&grouping->labels, before->labels[i]);
    const size_t known = group_set_count(pairing->by_key);
    struct group *group = group_set_find(pairing->by_key, grouping, period, labels);
    if (group_set_count(pairing->by_key) > known)
        g_ptr_array_add(grouping->groups, group);
    group->before = before;
}

static void pair_groups(const struct pairing *pairing)
{
    const GPtrArray *groups = pairing->grouping->groups;
    GPtrArray *earlier = pairing->earlier->groups;

    for (size_t i = 0; i < groups->len; i++)
        group_set_add(pairing->by_key, pairing->grouping, groups->pdata[i]);
    for (size_t i = 0; i < earlier->len; i++)
        pair_earlier_group(pairing, earlier->pdata[i]);

    struct group *nothing = group_new(pairing->earlier);
    for (size_t i = 0; i < groups->len; i++) {
        struct group *group = groups->pdata[i];
        const size_t place = paired_place(pairing, pairing->grouping, group);
        if (!group->before && place != SIZE_MAX &&
            period_at(pairing->periods_before, place)->until > pairing->first_usage)
            group->before = nothing;
    }
}

void comparison_pair(grouping_t *grouping, grouping_t *earlier, const selection_t *selection,
                     struct compared_windows windows, table_t *result)
{
    const struct span extent = days_extent(selection->naming.store);
    zone_t *zone = selection->zone;
    g_autoptr(GString) text = g_string_new(NULL);

    zone_append_time(zone, text, windows.before.from, false);
    g_string_append(text, " until ");
    zone_append_time(zone, text, windows.before.until, false);
    table_add_note(result, "compared with the time from %s", text->str);
    if (windows.is_cut)
        table_add_note(result, "this window has not ended, so the earlier one is cut at the same point");
    if (extent.from >= extent.until || extent.from >= windows.before.until) {
        table_add_note(result, "the store has no usage as early as that, so the changes are unknown");
        return;
    }
    if (extent.from > windows.before.from)
        table_add_note(result,
                       "the store's first usage is within that time, so its figures may be incomplete");

    g_autoptr(GArray) periods = periods_between(grouping->unit, zone, windows.now.from, windows.now.until);
    g_autoptr(GArray) periods_before =
        periods_between(grouping->unit, zone, windows.before.from, windows.before.until);
    struct group_set by_key = { 0 };
    grouping->total.before = &earlier->total;
    pair_groups(&(struct pairing){ grouping, earlier, periods, periods_before, extent.from, &by_key, zone,
                                   windows.pairs_dates });
    group_set_clear(&by_key);
}
