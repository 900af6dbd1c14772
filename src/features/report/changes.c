#include "features/report/changes.h"

#include "store/cells.h"
#include "store/profiles.h"
#include "store/runs.h"

/* An instant at which an attribute of a profile's user or project changes. */
struct change {
    int64_t instant, profile;
};

static const struct change *change_at(const GArray *changes, size_t index)
{
    return &g_array_index(changes, struct change, index);
}

static int compare_changes(const void *a, const void *b)
{
    return compare_integers(((const struct change *)a)->instant, ((const struct change *)b)->instant);
}

GArray *changes_find(summing_t *summing, struct span window)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(struct change));
    /* A change just outside the window may decide to which values a day at its edge first goes. */
    const int64_t from = window.from / DAY * DAY, until = (window.until + DAY - 1) / DAY * DAY;

    for (size_t id = 0; summing->timelines && id < summing->profile_count; id++) {
        const struct profile_view *view = summing_view_of(summing, (int64_t)id);
        if (!view)
            continue;
        struct change change = { timeline_at(view->timeline, from).until, (int64_t)id };
        for (; change.instant < until; change.instant = timeline_at(view->timeline, change.instant).until)
            g_array_append_val(changes, change);
    }
    g_array_sort(changes, compare_changes);
    return changes;
}

int64_t changes_next_month(const GArray *changes, int64_t day, int64_t end_day)
{
    size_t next = 0, beyond = changes->len;

    while (next < beyond) {
        const size_t middle = (next + beyond) / 2;
        if (change_at(changes, middle)->instant <= day_instant(day))
            next = middle + 1;
        else
            beyond = middle;
    }
    for (; next < changes->len; next++) {
        const int64_t first_day = nearest_midnight(change_at(changes, next)->instant) / DAY;
        if (first_day >= end_day)
            break;
        if (month_of_day(first_day) != first_day)
            return month_of_day(first_day);
    }
    return end_day;
}

/* One UTC day on which there are changes. */
struct correction {
    summing_t *summing;
    int64_t day;
};

/* Takes back the run's whole part of the day, and adds it again in its pieces. */
static void correct_run(const struct stored_run *stored, void *data)
{
    const struct correction *correction = data;
    summing_t *summing = correction->summing;
    const GArray *periods = summing->grouping->periods;
    const struct run *run = &stored->run;
    const struct span span = run_usage_span(run),
                      day = { correction->day * DAY, (correction->day + 1) * DAY };

    /* The finest sums lack the unfinished runs, which were divided rightly when they were added. */
    if (span.from >= day.until || span.until < day.from || (summing->by_kind && !run_has_ended(run)))
        return;
    struct profile_view *view = summing_view_of_run(summing, stored);
    if (!view)
        return;
    const struct tally whole = tally_of_run(run);
    for (size_t i = periods_find(periods, day.from); i < periods->len; i++) {
        const struct period *period = &g_array_index(periods, struct period, i);
        const struct span time = { MAX(day.from, period->since), MIN(day.until, period->until) };
        if (time.from >= time.until)
            return;
        const struct tally part = tally_part(&whole, span, time.from, time.until);
        struct tally taken_back = { 0 };
        tally_add(&taken_back, &part, -1);
        if (summing_turn_to(summing, view, day_instant(correction->day)))
            summing_add(summing, view, run, i, &taken_back);
        summing_add_time(summing, view, run, i, &whole, time);
    }
}

/* It takes one search for each day, however many people changed on it. */
void changes_correct(summing_t *summing, const GArray *changes)
{
    g_autofree bool *wanted = changes->len > 0 ? g_new0(bool, summing->profile_count + 1) : NULL;

    for (size_t first = 0, next = 0; first < changes->len && store_goes_on(summing->store); first = next) {
        struct correction correction = { summing, change_at(changes, first)->instant / DAY };
        struct run_query query = { .window = { INT64_MAX, 0 }, .wanted = wanted, .job = UNKNOWN };

        for (; next < changes->len && change_at(changes, next)->instant / DAY == correction.day; next++) {
            const struct change *change = change_at(changes, next);
            const int64_t midnight = nearest_midnight(change->instant);
            if (change->instant == midnight)
                continue;
            wanted[change->profile] = true;
            query.window.from = MIN(query.window.from, MIN(change->instant, midnight));
            query.window.until = MAX(query.window.until, MAX(change->instant, midnight));
        }
        if (query.window.from < query.window.until)
            runs_read(summing->store, &query, correct_run, &correction);
        for (size_t i = first; i < next; i++)
            wanted[change_at(changes, i)->profile] = false;
    }
}
