#include "features/report/run_usage.h"

#include "features/report/energy.h"
#include "features/report/slices.h"

struct pass {
    summing_t *summing;
    const node_sizes_t *node_sizes; /* NULL unless energy is summed */
    struct sliced_run sliced;
    int64_t joules; /* UNKNOWN unless they are the run's own */
};

static void add_slice(const struct slice *slice, void *data)
{
    static const struct tally nothing;
    struct pass *pass = data;
    const grouping_t *grouping = pass->summing->grouping;
    const struct run *run = pass->sliced.run;
    struct run_sums sums = { 0 };
    struct bucket bucket;

    if (is_known(pass->joules)) {
        sums.joules = slice_amount(slice, pass->joules);
        sums.metered_core_ms = slice->tally.sums[SUM_CORE_MS];
    }
    if (grouping->sums_queue && slice_has_end(slice, run))
        sums.queue = queue_sums_of(run, grouping->needs_percentiles ? &bucket : NULL);
    summing_add_run_sums(pass->summing, pass->sliced.view, run, slice->period,
                         pass->summing->needs_runs ? &slice->tally : &nothing, &sums);
}

static void add_run(const struct stored_run *stored, void *data)
{
    struct pass *pass = data;
    summing_t *summing = pass->summing;

    pass->joules = pass->node_sizes ? own_energy(pass->node_sizes, stored) : UNKNOWN;
    const bool needs_tally = summing->needs_runs || is_known(pass->joules);
    if (!needs_tally && !summing->grouping->sums_queue)
        return;
    pass->sliced.view = summing_view_of_run(summing, stored);
    if (!pass->sliced.view || !summing_choose_nodes(summing, stored))
        return;
    pass->sliced.run = &stored->run;
    if (needs_tally)
        pass->sliced.whole = tally_of_run(&stored->run);
    slices_visit(summing, &pass->sliced, add_slice, pass);
}

void sum_single_runs(summing_t *summing)
{
    g_autoptr(node_sizes_t) node_sizes =
        summing->grouping->sums_energy ? node_sizes_read(summing->store, summing->selection->wanted) : NULL;
    struct pass pass = { .summing = summing, .node_sizes = node_sizes };

    slices_read_runs(summing, add_run, &pass);
}
