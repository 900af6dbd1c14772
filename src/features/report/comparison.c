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

bool comparison_windows(const selection_t *selection, enum period_unit unit, struct compared_windows *windows,
                        GError **error)
{
    struct span now = selection->window, before;

    if (now.until == LAST_TIME)
        now = selection_allowed_window(selection, (struct span){ now.from, time(NULL) });
    if (now.from == 0 || now.from >= now.until)
        return fail(error, ERROR_USAGE,
                    "--compare needs a window that has begun; give --since or --fiscal-year");
    if (g_str_equal(params_get(selection->request->params, "compare"), "year")) {
        before.from = months_later(selection->zone, now.from, -12);
        before.until = months_later(selection->zone, now.until, -12);
    } else {
        before.from = start_of_window_before(selection->zone, now.from, now.until);
        before.until = now.from;
        /* Otherwise a whole month might stand beside the last days of another. */
        if (unit != PERIOD_NONE && before.from >= 0 &&
            days_into_period(unit, selection->zone, before.from) !=
                days_into_period(unit, selection->zone, now.from))
            return fail(error, ERROR_USAGE,
                        "the window before this one begins elsewhere in its %s, so the periods cannot be "
                        "paired; give whole periods with --since and --until, or use --compare year",
                        period_names[unit]);
    }
    if (before.from < 0 || before.from >= before.until)
        return fail(error, ERROR_USAGE, "this window has no earlier one to compare it with");
    *windows = (struct compared_windows){ now, selection_allowed_window(selection, before) };
    return true;
}

struct pairing {
    grouping_t *grouping, *earlier;
    GArray *periods, *periods_before; /* all those of the two windows; a grouping has only those with usage */
    int64_t first_usage;              /* nothing is known of the time before it */
    GHashTable *by_key;               /* the set of the groups of `grouping` */
};

static const struct period *period_at(const GArray *periods, size_t index)
{
    return &g_array_index(periods, struct period, index);
}

/* Returns the place in its window of a group's period. Periods are compared by their places. */
static size_t place_of(const grouping_t *grouping, const GArray *all_periods, const struct group *group)
{
    return periods_find(all_periods, period_at(grouping->periods, group->period)->since);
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
    const size_t place = place_of(pairing->earlier, pairing->periods_before, before);
    struct group key = { .label_count = before->label_count };

    key.period = place < pairing->periods->len ? index_in_grouping(pairing, place) : SIZE_MAX;
    if (key.period == SIZE_MAX)
        return;
    for (size_t i = 0; i < key.label_count; i++)
        if (before->labels[i])
            key.labels[i] = g_string_chunk_insert_const(pairing->grouping->labels, before->labels[i]);
    struct group *group = g_hash_table_lookup(pairing->by_key, &key);
    if (!group) {
        group = group_new(&key);
        g_ptr_array_add(pairing->grouping->groups, group);
    }
    group->before = before;
}

static void pair_groups(const struct pairing *pairing)
{
    const GPtrArray *groups = pairing->grouping->groups;
    GPtrArray *earlier = pairing->earlier->groups;

    for (size_t i = 0; i < groups->len; i++)
        g_hash_table_add(pairing->by_key, groups->pdata[i]);
    for (size_t i = 0; i < earlier->len; i++)
        pair_earlier_group(pairing, earlier->pdata[i]);

    struct group *nothing = g_new0(struct group, 1);
    g_ptr_array_add(earlier, nothing);
    for (size_t i = 0; i < groups->len; i++) {
        struct group *group = groups->pdata[i];
        const size_t place = place_of(pairing->grouping, pairing->periods, group);
        if (!group->before && place < pairing->periods_before->len &&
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
    if (windows.now.until > time(NULL) + DAY)
        table_add_note(result, "this window has not ended, but the earlier one is counted whole");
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
    g_autoptr(GHashTable) by_key = g_hash_table_new(group_hash, group_equal);
    grouping->total.before = &earlier->total;
    pair_groups(&(struct pairing){ grouping, earlier, periods, periods_before, extent.from, by_key });
}
