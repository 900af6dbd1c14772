#include "features/report/queue_usage.h"

#include "store/days.h"

#define NO_PERIOD SIZE_MAX

bool queue_usage_suits(const summing_t *summing)
{
    return !summing->needs_runs && (!summing->by_kind || summing->by_state);
}

/* Returns the time around a run's end in which the period and the attributes stay the same. */
static struct span stretch_around(const summing_t *summing, const struct profile_view *view, size_t period,
                                  int64_t end)
{
    if (!is_known(end))
        return (struct span){ UNKNOWN, UNKNOWN + 1 };
    const struct period *found = &g_array_index(summing->grouping->periods, struct period, period);
    return (struct span){ MAX(found->since, view->stretch.from), MIN(found->until, view->stretch.until) };
}

/* Returns the period in which a run ended, or NO_PERIOD. Undated runs count only if there is just one. */
static size_t period_of(const summing_t *summing, int64_t end)
{
    const GArray *periods = summing->grouping->periods;

    if (!is_known(end))
        return 0;
    const size_t period = periods_find(periods, end);
    return period < periods->len && g_array_index(periods, struct period, period).since <= end ? period
                                                                                               : NO_PERIOD;
}

/* Adds the first time, and those after it that go into the same groups. Returns how many, at least one. */
static size_t add_alike(summing_t *summing, struct profile_view *view, const struct queue_time *times,
                        size_t count)
{
    static const struct tally nothing;
    const size_t period = period_of(summing, times[0].end);
    struct bucket buckets[LONGEST_BURST];
    struct run_sums sums = { .queue.times.buckets = buckets };
    size_t taken = 0;

    summing->kind.state = times[0].state;
    if (period == NO_PERIOD || !summing_turn_to(summing, view, MAX(times[0].end, 0)) ||
        !selection_has_kind(summing->selection, &summing->kind, NULL))
        return 1;
    const struct span alike = stretch_around(summing, view, period, times[0].end);
    for (; taken < count; taken++) {
        const struct queue_time *time = &times[taken];
        if (time->end < alike.from || time->end >= alike.until ||
            (summing->by_kind && time->state != times[0].state))
            break;
        if (!is_known(time->seconds)) {
            sums.queue.untold++;
            continue;
        }
        sums.queue.runs++;
        summing->overflows |= __builtin_add_overflow(sums.queue.seconds, time->seconds, &sums.queue.seconds);
        if (summing->grouping->needs_percentiles)
            buckets[sums.queue.times.length++] = bucket_of(time->seconds);
    }
    summing_add_run_sums(summing, view, &summing->kind, period, &nothing, &sums);
    return taken;
}

static void add_times(const struct queue_time *times, size_t count, void *data)
{
    summing_t *summing = data;
    struct profile_view *view = summing_view_of(summing, times[0].profile);

    for (size_t done = 0; view && done < count;)
        done += add_alike(summing, view, times + done, count - done);
}

void sum_queue_times(summing_t *summing)
{
    const GArray *periods = summing->grouping->periods;

    run_init(&summing->kind);
    if (summing->takes_undated)
        days_read_queue(summing->store, NO_DAY, 0, add_times, summing);
    if (periods->len > 0)
        days_read_queue(summing->store, g_array_index(periods, struct period, 0).since / DAY,
                        (g_array_index(periods, struct period, periods->len - 1).until - 1) / DAY + 1,
                        add_times, summing);
}
