#include "features/report/slices.h"

#include "store/days.h"
#include "store/profiles.h"

/* Going through all runs in their stored order is quicker than looking up most of them by time. */
static bool covers_most(struct span window, struct span extent)
{
    const int64_t covered = MIN(window.until, extent.until) - MAX(window.from, extent.from);

    return covered > (extent.until - extent.from) / 4 * 3;
}

static void note_cell(G_GNUC_UNUSED const struct cell *cell, void *has_any)
{
    *(bool *)has_any = true;
}

/* A search by time does not find these, and a note must say how many of them the filters leave. */
static bool must_count_undated(const summing_t *summing)
{
    bool has_any = false;

    if (summing->needs_runs)
        days_sum(summing->store, NO_DAY, 0, false, note_cell, &has_any);
    return has_any;
}

static bool has_nodes_in_steps(const summing_t *summing)
{
    for (size_t id = 0; summing->nodes && id < summing->profile_count; id++)
        if (summing->selection->wanted[id] && run_excludes_steps(profiles_get(summing->store, (int64_t)id)))
            return true;
    return false;
}

void slices_read_runs(summing_t *summing, run_visit_fn visit, void *data)
{
    const selection_t *selection = summing->selection;
    struct run_query query = run_query_all();

    query.wanted = selection->wanted;
    query.is_listing = has_nodes_in_steps(summing);
    if (selection->has_window && !covers_most(selection->window, days_extent(summing->store)) &&
        !must_count_undated(summing))
        query.window = selection->window;
    runs_read(summing->store, &query, visit, data);
}

/* Where the stored sums are read too, they have told the grouping of such runs. */
static void visit_undated(summing_t *summing, const struct sliced_run *sliced, slice_visit_fn visit,
                          void *data)
{
    if (!summing_turn_to(summing, sliced->view, 0))
        return;
    if (summing->takes_undated)
        visit(&(struct slice){ .until = 1, .tally = sliced->whole }, data);
    if (summing->needs_runs && !summing->takes_undated) {
        summing->grouping->undated_jobs += sliced->whole.sums[SUM_JOBS];
    } else if (summing->needs_runs && sliced->whole.sums[SUM_CORE_MS] > 0) {
        summing->utilisation = NULL;
        summing->grouping->has_undated_use = true;
    }
}

void slices_visit(summing_t *summing, const struct sliced_run *sliced, slice_visit_fn visit, void *data)
{
    const GArray *periods = summing->grouping->periods;
    struct slice slice = { .span = run_usage_span(sliced->run) };

    if (!is_known(slice.span.until)) {
        visit_undated(summing, sliced, visit, data);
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
