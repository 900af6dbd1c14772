#include "features/report/slices.h"

#include "store/days.h"

/* Going through all runs in their stored order is quicker than looking up most of them by time. */
static bool covers_most(struct span window, struct span extent)
{
    const int64_t covered = MIN(window.until, extent.until) - MAX(window.from, extent.from);

    return covered > (extent.until - extent.from) / 4 * 3;
}

void slices_read_runs(summing_t *summing, run_visit_fn visit, void *data)
{
    const selection_t *selection = summing->selection;
    struct run_query query = run_query_all();

    query.wanted = selection->wanted;
    if (selection->has_window && !covers_most(selection->window, days_extent(summing->store)))
        query.window = selection->window;
    runs_read(summing->store, &query, visit, data);
}

void slices_visit(summing_t *summing, const struct sliced_run *sliced, slice_visit_fn visit, void *data)
{
    const GArray *periods = summing->grouping->periods;
    struct slice slice = { .span = run_usage_span(sliced->run) };

    if (!is_known(slice.span.until)) {
        if (summing->takes_undated && summing_turn_to(summing, sliced->view, 0))
            visit(&(struct slice){ .until = 1, .tally = sliced->whole }, data);
        return;
    }
    for (slice.period = periods_find(periods, slice.span.from); slice.period < periods->len; slice.period++) {
        const struct period *period = &g_array_index(periods, struct period, slice.period);
        if (period->since > slice.span.until)
            return;
        for (slice.since = MAX(period->since, slice.span.from);
             slice.since < period->until && slice.since <= slice.span.until; slice.since = slice.until) {
            const bool passes = summing_turn_to(summing, sliced->view, slice.since);
            slice.until = MIN(period->until, sliced->view->stretch.until);
            if (!passes)
                continue;
            slice.tally = tally_part(&sliced->whole, slice.span, slice.since, slice.until);
            visit(&slice, data);
        }
    }
}

int64_t slice_accrued_before(const struct slice *slice, int64_t amount, int64_t instant)
{
    const struct span span = slice->span;

    if (instant > span.until)
        return amount;
    return instant > span.from ? accrued(amount, instant - span.from, span.until - span.from) : 0;
}

int64_t slice_amount(const struct slice *slice, int64_t amount)
{
    return slice_accrued_before(slice, amount, slice->until) -
           slice_accrued_before(slice, amount, slice->since);
}

bool slice_has_end(const struct slice *slice, const struct run *run)
{
    return run_has_ended(run) && slice->span.until < slice->until;
}
