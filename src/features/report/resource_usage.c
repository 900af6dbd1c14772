#include "features/report/resource_usage.h"

#include "features/report/energy.h"
#include "features/report/gpu_shares.h"
#include "features/report/resource_costs.h"
#include "features/report/resource_rows.h"
#include "features/report/slices.h"
#include "store/rates.h"

struct pass {
    summing_t *summing;
    const GArray *rates;
    const node_sizes_t *node_sizes;
    const struct dimension *dimension; /* `resource` */
    char *const *wanted;               /* the items of --resource; NULL for all */

    /* The run that is being read. */
    struct sliced_run sliced;
    int64_t joules; /* UNKNOWN unless they are its own */
    struct resource_costs costs;
    struct gpu_shares shares;
};

static struct run_sums energy_in(const struct pass *pass, const struct slice *slice, struct share share)
{
    return (struct run_sums){ .joules = share_of_amount(share, slice_amount(slice, pass->joules)),
                              .metered_core_ms = share_of_amount(share, slice->tally.sums[SUM_CORE_MS]) };
}

static bool is_wanted(const struct pass *pass, const char *resource)
{
    return !pass->wanted || items_name_resource(pass->wanted, resource);
}

/* Returns the part of a row that goes with one of the run's GPU types. A GPU goes whole with its own. */
static struct share share_of_row(const struct pass *pass, size_t row, const struct gpu_share *gpus)
{
    const char *type = pass->shares.count > 1 ? gpu_type_of_resource(pass->costs.names[row]) : NULL;

    if (!type || !is_known(pass->costs.quantities[row]))
        return gpus->share;
    return strcmp(type, gpus->type) == 0 ? WHOLE_SHARE : NO_SHARE;
}

/* Returns one GPU type's part of what a row has cost. */
static int64_t cost_with_type(const struct pass *pass, size_t row, size_t type, int64_t cost)
{
    int64_t widths[MAX_RESOURCES], by_type[MAX_RESOURCES];

    for (size_t i = 0; i < pass->shares.count; i++) {
        const struct share share = share_of_row(pass, row, &pass->shares.items[i]);
        widths[i] = share.until - share.from;
    }
    divide_by_weights(cost, widths, pass->shares.count, by_type);
    return by_type[type];
}

/*
 * Gives each row what it had cost before an instant, as far as it goes with one GPU type. A slice takes the
 * difference of two such divisions, so the rows add up to the slice, and the slices to the rows.
 */
static void costs_before(const struct pass *pass, size_t type, const struct slice *slice, int64_t instant,
                         int64_t *parts)
{
    const int64_t cost = slice_accrued_before(slice, pass->sliced.whole.sums[SUM_COST], instant);
    int64_t weights[MAX_RESOURCE_ROWS], sum = 0;

    for (size_t row = 0; row < pass->costs.count; row++) {
        weights[row] = pass->costs.weights[row];
        sum += weights[row];
    }
    /* Where nothing explains a cost, it is that of the cores, as it is with no rates. */
    if (sum == 0)
        weights[ROW_CPU] = 1;
    divide_by_weights(cost, weights, pass->costs.count, parts);
    for (size_t row = 0; row < pass->costs.count && pass->shares.count > 1; row++)
        parts[row] = cost_with_type(pass, row, type, parts[row]);
}

/* Cores, memory and nodes come from the tally, so that their hours are those of any other report. */
static struct run_sums held_in(const struct pass *pass, const struct slice *slice, size_t row,
                               struct share share)
{
    const int64_t *sums = slice->tally.sums, quantity = pass->costs.quantities[row];
    struct run_sums held = { .resource = pass->costs.names[row] };

    if (row == ROW_CPU) {
        held.held = (__int128)share_of_amount(share, sums[SUM_CORE_MS]) * HELD_UNIT;
        held.is_partial = sums[SUM_CORES_MISSING] > 0;
    } else if (row == ROW_MEMORY) {
        held.held = (__int128)share_of_amount(share, sums[SUM_MIB_SECONDS]) * (HELD_UNIT * 1000 / KIB);
    } else if (row == ROW_NODE) {
        held.held = (__int128)share_of_amount(share, sums[SUM_NODE_MS]) * HELD_UNIT;
    } else if (is_known(quantity)) {
        const int64_t time = slice_amount(slice, MAX(run_time(pass->sliced.run), 0));
        held.held = (__int128)quantity * share_of_amount(share, time) * (HELD_UNIT / RESOURCE_UNIT);
    } else {
        held.is_partial = true;
    }
    return held;
}

/* A run that never started held nothing, whatever it asked for. */
static bool has_held(const struct pass *pass, size_t row)
{
    const struct run *run = pass->sliced.run;

    if (row == ROW_CPU || pass->costs.weights[row] > 0)
        return true;
    if (!run_has_started(run) && run_time(run) <= 0)
        return false;
    if (row == ROW_MEMORY)
        return run->memory > 0;
    return row != ROW_NODE || run->nodes > 0;
}

static void add_rows_of_type(struct pass *pass, const struct slice *slice, size_t type)
{
    const struct gpu_share *gpus = &pass->shares.items[type];
    int64_t before[MAX_RESOURCE_ROWS], after[MAX_RESOURCE_ROWS];
    struct tally tally = { .sums[SUM_JOBS] = slice->tally.sums[SUM_JOBS] };
    const grouping_t *grouping = pass->summing->grouping;
    struct queue_sums queue = { 0 };
    struct bucket bucket;

    if (grouping->sums_queue && slice_has_end(slice, pass->sliced.run))
        queue = queue_sums_of(pass->sliced.run, grouping->needs_percentiles ? &bucket : NULL);
    costs_before(pass, type, slice, slice->since, before);
    costs_before(pass, type, slice, slice->until, after);
    for (size_t row = 0; row < pass->costs.count; row++) {
        const struct share share = share_of_row(pass, row, gpus);
        if (share.from == share.until || !has_held(pass, row) || !is_wanted(pass, pass->costs.names[row]))
            continue;
        struct run_sums held = held_in(pass, slice, row, share);
        held.queue = queue;
        tally.sums[SUM_COST] = after[row] - before[row];
        tally.sums[SUM_CORES_MISSING] = row == ROW_CPU && held.is_partial;
        summing_add_resource(pass->summing, pass->sliced.view, slice->period, &tally, &held);
    }
    if (is_known(pass->joules) && is_wanted(pass, RESOURCE_ENERGY)) {
        struct run_sums energy = energy_in(pass, slice, gpus->share);
        /* A joule is a kilowatt for a millisecond, so the row's hours are kilowatt-hours. */
        energy.resource = RESOURCE_ENERGY;
        energy.queue = queue;
        energy.held = (__int128)energy.joules * HELD_UNIT;
        tally.sums[SUM_COST] = tally.sums[SUM_CORES_MISSING] = 0;
        summing_add_resource(pass->summing, pass->sliced.view, slice->period, &tally, &energy);
    }
    pass->summing->grouping->core_ms += (double)summing_share_of_nodes(
        pass->summing, share_of_amount(gpus->share, slice->tally.sums[SUM_CORE_MS]));
}

static void add_resource_slice(const struct slice *slice, void *data)
{
    struct pass *pass = data;
    const int64_t *sums = slice->tally.sums;

    if (tally_is_empty(&slice->tally))
        return;
    if (sums[SUM_NODES_MISSING] || sums[SUM_GPUS_MISSING] || sums[SUM_MEMORY_MISSING] ||
        (!pass->sliced.run->resources && run_time(pass->sliced.run) > 0))
        pass->summing->grouping->lacks_resources = true;
    summing_begin_whole(pass->summing, pass->sliced.view, pass->sliced.run);
    for (size_t type = 0; type < pass->shares.count; type++)
        if (summing_choose_type(pass->summing, pass->sliced.view, pass->shares.items[type].type))
            add_rows_of_type(pass, slice, type);
}

static void add_resources_of_run(const struct stored_run *stored, void *data)
{
    struct pass *pass = data;
    summing_t *summing = pass->summing;

    /* --resource chooses rows here and not runs, since a run with none of them still counts for the notes. */
    if (!run_has_usage(&stored->run) ||
        !selection_has_kind(summing->selection, &stored->run, pass->dimension))
        return;
    pass->sliced.view = summing_view_of(summing, stored->profile);
    if (!pass->sliced.view || !summing_choose_nodes(summing, stored))
        return;
    pass->sliced.run = &stored->run;
    pass->sliced.whole = tally_of_run(pass->sliced.run);
    pass->joules = own_energy(pass->node_sizes, stored);
    resource_costs_of(pass->rates, pass->sliced.run, pass->sliced.whole.sums[SUM_COST], &pass->costs);
    if (summing->divides_types)
        gpu_shares_of(pass->sliced.run, &pass->shares);
    slices_visit(summing, &pass->sliced, add_resource_slice, pass);
}

void sum_resources(summing_t *summing)
{
    g_autoptr(node_sizes_t) node_sizes = node_sizes_read(summing->store, summing->selection->wanted);
    g_autoptr(GArray) rates = rates_read(summing->store);
    g_autofree struct pass *pass = g_new(struct pass, 1);

    *pass = (struct pass){
        .summing = summing,
        .rates = rates,
        .node_sizes = node_sizes,
        .dimension = dimension_named("resource"),
        .wanted = summing->selection->items[dimension_index("resource")],
        .shares = { .count = 1, .items[0].share = WHOLE_SHARE },
    };
    slices_read_runs(summing, add_resources_of_run, pass);
}
