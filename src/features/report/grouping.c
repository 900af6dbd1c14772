#include "features/report/grouping.h"

#include "features/report/changes.h"
#include "features/report/early_readings.h"
#include "features/report/queue_usage.h"
#include "features/report/resource_usage.h"
#include "features/report/run_usage.h"
#include "store/days.h"
#include "store/runs.h"

/*
 * The store has sums for each whole UTC day. A period first takes the days up to the midnights that are
 * nearest to its edges, and the single runs between each edge and that midnight then correct the sums. So
 * amounts may be negative on the way, and which groups and users there are is known only at the end.
 *
 * Up to then, all of a day's usage has the attributes of its day_instant(). changes.c corrects that last.
 */

static void add_cell(const struct cell *cell, void *data)
{
    summing_t *summing = data;
    struct profile_view *view = summing_view_of(summing, cell->profile);

    if (cell->next)
        summing_expect(summing, cell->next->profile, cell->next->name);
    summing->kind.state = cell->state;
    summing->kind.cores = cell->cores;
    summing->kind.name = cell->name;
    if (!view || !selection_has_kind(summing->selection, &summing->kind, NULL) ||
        !summing_turn_to(summing, view, MAX(day_instant(cell->day), 0)))
        return;
    if (cell->day == NO_DAY && !summing->takes_undated) {
        summing->grouping->undated_jobs += cell->tally.sums[SUM_JOBS];
        return;
    }
    summing_add(summing, view, &summing->kind, summing->period, &cell->tally);
    /* Usage with no date cannot be set against the capacity of any time. */
    if (cell->day == NO_DAY && cell->tally.sums[SUM_CORE_MS] > 0) {
        summing->utilisation = NULL;
        summing->grouping->has_undated_use = true;
    }
}

static const struct period *period_at(const summing_t *summing, size_t index)
{
    return &g_array_index(summing->grouping->periods, struct period, index);
}

/* Moves the run's part between the edge and that midnight to the side where it belongs. */
static void correct_edge(const struct stored_run *stored, void *data)
{
    summing_t *summing = data;
    const struct run *run = &stored->run;
    const struct span span = run_usage_span(run);
    const int64_t edge = summing->edge, midnight = nearest_midnight(edge), day = edge / DAY * DAY;

    if (span.from >= MAX(edge, midnight) || span.until < MIN(edge, midnight))
        return;
    /* The finest sums lack the unfinished runs, so add_unfinished() takes those whole. */
    if (summing->by_kind && !run_has_ended(run))
        return;
    struct profile_view *view = summing_view_of_run(summing, stored);
    if (!view || !summing_turn_to(summing, view, day_instant(day / DAY)))
        return;
    const struct tally whole = tally_of_run(run), in_day = tally_part(&whole, span, day, day + DAY);
    if (summing->period > 0) {
        struct tally before = tally_part(&whole, span, day, edge);
        if (midnight > edge)
            tally_add(&before, &in_day, -1);
        summing_add(summing, view, run, summing->period - 1, &before);
    }
    if (summing->period < summing->grouping->periods->len) {
        struct tally after = tally_part(&whole, span, edge, day + DAY);
        if (midnight < edge)
            tally_add(&after, &in_day, -1);
        summing_add(summing, view, run, summing->period, &after);
    }
}

static void read_runs(summing_t *summing, struct span window, run_visit_fn visit)
{
    const struct run_query query = { .window = window, .wanted = summing->selection->wanted, .job = UNKNOWN };

    runs_read(summing->store, &query, visit, summing);
}

static void read_edge(summing_t *summing, int64_t instant)
{
    int64_t midnight = nearest_midnight(instant);

    summing->edge = instant;
    if (instant != midnight)
        read_runs(summing, (struct span){ MIN(instant, midnight), MAX(instant, midnight) }, correct_edge);
}

static void add_unfinished(const struct stored_run *stored, void *data)
{
    summing_t *summing = data;
    struct profile_view *view = summing_view_of_run(summing, stored);
    const struct span span = run_usage_span(&stored->run);

    if (!view || run_has_ended(&stored->run))
        return;
    const struct tally whole = tally_of_run(&stored->run);
    for (size_t i = periods_find(summing->grouping->periods, span.from);
         i < summing->grouping->periods->len && period_at(summing, i)->since <= span.until; i++) {
        const struct span time = { period_at(summing, i)->since, period_at(summing, i)->until };
        summing_add_time(summing, view, &stored->run, i, &whole, time);
    }
}

/* Adds what the stored sums lack of a run, in the days of one period. */
static void add_days_left_out(summing_t *summing, struct profile_view *view, const struct run *run,
                              const struct tally *whole, size_t period)
{
    const struct span left_out = days_left_out(run);
    const int64_t end_day = MIN(nearest_midnight(period_at(summing, period)->until), left_out.until) / DAY;
    int64_t day = MAX(nearest_midnight(period_at(summing, period)->since), left_out.from) / DAY;

    while (day < end_day) {
        const bool passes = summing_turn_to(summing, view, day_instant(day));
        const int64_t next_day = nearest_midnight(MIN(view->stretch.until, end_day * DAY)) / DAY;
        const struct tally part = days_left_out_part(run, whole, day, next_day);
        if (passes && !tally_is_empty(&part))
            summing_add(summing, view, run, period, &part);
        day = next_day;
    }
}

/* Of a very long run, the stored sums have only the first day and the last. This adds the days between. */
static void add_long_run(const struct stored_run *stored, void *data)
{
    summing_t *summing = data;
    const struct span left_out = days_left_out(&stored->run);
    struct profile_view *view = left_out.until > 0 ? summing_view_of_run(summing, stored) : NULL;

    if (!view)
        return;
    const struct tally whole = tally_of_run(&stored->run);
    /* A period's days may reach half a day beyond it, on either side. */
    for (size_t i = periods_find(summing->grouping->periods, left_out.from - DAY);
         i < summing->grouping->periods->len && period_at(summing, i)->since < left_out.until + DAY; i++)
        add_days_left_out(summing, view, &stored->run, &whole, i);
}

/* A month's sums will do only if nobody's attributes change within it. */
static void read_days(summing_t *summing, const GArray *changes, int64_t day, int64_t end_day)
{
    while (day < end_day) {
        const int64_t month = changes_next_month(changes, day, end_day);
        const int64_t first_day = MAX(day, month);
        if (summing->by_state)
            days_sum_by_state(summing->store, day, first_day, add_cell, summing);
        else
            days_sum(summing->store, day, first_day, summing->by_kind, add_cell, summing);
        day = MIN(month_after_day(month), end_day);
        days_sum_daily(summing->store, first_day, day, summing->by_kind, add_cell, summing);
    }
}

static void read_stored_sums(summing_t *summing, struct span window)
{
    const grouping_t *grouping = summing->grouping;
    g_autoptr(GArray) changes = changes_find(summing, window);

    days_sum(summing->store, NO_DAY, 0, summing->by_kind, add_cell, summing);
    for (; summing->period < grouping->periods->len; summing->period++) {
        const struct period *period = period_at(summing, summing->period);
        read_edge(summing, period->since);
        read_days(summing, changes, nearest_midnight(period->since) / DAY,
                  nearest_midnight(period->until) / DAY);
    }
    if (grouping->periods->len > 0) {
        read_edge(summing, window.until);
        const struct run_query long_runs = {
            .window = { nearest_midnight(window.from), nearest_midnight(window.until) },
            .wanted = summing->selection->wanted,
            .job = UNKNOWN,
            .is_long = true,
        };
        runs_read(summing->store, &long_runs, add_long_run, summing);
        changes_correct(summing, changes);
    }
    /* Only the runs that have not ended touch the end of time. */
    if (summing->by_kind)
        read_runs(summing, (struct span){ LAST_TIME, LAST_TIME + 1 }, add_unfinished);
}

bool grouping_is_by(const grouping_t *grouping, const struct dimension *dimension)
{
    for (size_t i = 0; i < grouping->by_count; i++)
        if (grouping->by[i] == dimension)
            return true;
    return false;
}

bool grouping_is_of_resources(const grouping_t *grouping, const selection_t *selection)
{
    return grouping_is_by(grouping, dimension_named("resource")) ||
           selection->items[dimension_index("resource")] != NULL;
}

static void read_all(summing_t *summing)
{
    grouping_t *grouping = summing->grouping;
    const struct span extent = days_extent(summing->store), asked = summing->selection->window;
    const struct span window = { MAX(extent.from, asked.from), MIN(extent.until, asked.until) };

    grouping->periods = periods_between(grouping->unit, summing->selection->zone, window.from, window.until);
    if (grouping_is_of_resources(grouping, summing->selection)) {
        summing->utilisation = NULL;
        /* This only counts the runs that are left out. */
        if (!summing->takes_undated && !summing->needs_runs)
            days_sum(summing->store, NO_DAY, 0, true, add_cell, summing);
        sum_resources(summing);
        return;
    }
    if (!summing->needs_runs)
        read_stored_sums(summing, window);
    if (summing->needs_runs || grouping->sums_energy || (grouping->sums_queue && !queue_usage_suits(summing)))
        sum_single_runs(summing);
    else if (grouping->sums_queue)
        sum_queue_times(summing);
    if (grouping->sums_idle_gpus)
        early_readings_take_back(summing);
}

static void set_capacities(grouping_t *grouping, utilisation_t *utilisation)
{
    const struct dimension *by_cluster = dimension_named("cluster");

    utilisation_set_periods(utilisation, grouping->unit, grouping->periods);
    for (size_t i = 0; i < grouping->groups->len; i++) {
        struct group *group = grouping->groups->pdata[i];
        const char *cluster = grouping_label(grouping, group, by_cluster);
        group->capacity_ms = utilisation_capacity_ms(utilisation, cluster, group->period);
    }
    grouping->total.capacity_ms = utilisation_total_ms(utilisation);
}

bool grouping_sum(grouping_t *grouping, store_t *store, const selection_t *selection, GError **error)
{
    g_autoptr(node_filter_t) node_filter = node_filter_new(selection->request->params, error);

    if (!node_filter)
        return false;
    g_autoptr(utilisation_t) utilisation = utilisation_new(store, selection);
    g_auto(summing_t) summing = {
        .grouping = grouping,
        .store = store,
        .selection = selection,
        .node_filter = node_filter,
        .utilisation = utilisation,
    };

    summing_begin(&summing);
    read_all(&summing);
    summing_finish(&summing);
    if (summing.utilisation)
        set_capacities(grouping, summing.utilisation);
    if (summing.overflows)
        return fail(error, ERROR_INPUT, "the sums are too large to be real; some log has impossible sizes");
    return store_check(store, error);
}

const char *grouping_label(const grouping_t *grouping, const struct group *group,
                           const struct dimension *dimension)
{
    for (size_t i = 0; group->labels && i < grouping->by_count; i++)
        if (grouping->by[i] == dimension)
            return group->labels[i];
    return NULL;
}
