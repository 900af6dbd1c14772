#include "features/report/measures.h"

#include "features/report/advice.h"

#include <math.h>

#define HOUR_MS (HOUR * 1000)
#define KILOWATT_HOUR (1000 * HOUR) /* in joules */
#define GIB_HOUR (KIB * HOUR)       /* in MiB-seconds */

/* What a figure is worked out from. */
struct measure_input {
    const struct measure *measure;
    const struct group *group, *total;
    int64_t sum, other; /* the group's values of the two sums that the measure names */
};

static struct value in_units(const struct measure_input *input, int64_t sum)
{
    int64_t unit = input->measure->unit;

    return unit ? value_real((double)sum / (double)unit) : value_quantity(sum);
}

static struct value count(const struct measure_input *input)
{
    return value_quantity(input->sum);
}

static struct value users(const struct measure_input *input)
{
    bool has_only_nameless_runs = input->group->users == 0 && input->group->tally.sums[SUM_JOBS] > 0;

    return has_only_nameless_runs ? value_unknown() : value_quantity(input->group->users);
}

/* `other` is above zero if some runs do not give the amount. */
static struct value amount(const struct measure_input *input)
{
    return input->sum == 0 && input->other > 0 ? value_unknown() : in_units(input, input->sum);
}

/* An amount of only those runs that give it. `other` is zero if none does. */
static struct value known_amount(const struct measure_input *input)
{
    return input->other > 0 ? in_units(input, input->sum) : value_unknown();
}

/* `other` is the whole. */
static struct value ratio(const struct measure_input *input)
{
    struct value value = value_ratio(input->sum, input->other);

    if (value.kind == VALUE_REAL && input->measure->unit)
        value.real /= (double)input->measure->unit;
    return value;
}

/* The group's part of the report's total. `other` is as for an amount. */
static struct value percent(const struct measure_input *input)
{
    struct value part = value_ratio(input->sum, input->total->tally.sums[input->measure->sum]);

    if (part.kind != VALUE_REAL || amount(input).kind == VALUE_UNKNOWN)
        return value_unknown();
    return value_real(100 * part.real);
}

static struct value over_capacity(int64_t used_ms, double capacity_ms)
{
    return capacity_ms > 0 ? value_real((double)used_ms / capacity_ms) : value_unknown();
}

/* In this and the next, `other` is as for an amount. */
static struct value utilisation(const struct measure_input *input)
{
    return input->other == 0 ? over_capacity(input->sum, input->group->capacity_ms) : value_unknown();
}

static struct value partition_utilisation(const struct measure_input *input)
{
    return input->other == 0 ? over_capacity(input->sum, input->group->partition_capacity_ms)
                             : value_unknown();
}

/* The capacity is unknown already if any run's GPUs are. */
static struct value gpu_utilisation(const struct measure_input *input)
{
    return over_capacity(input->sum, input->group->gpu_capacity_ms);
}

/* `sum` is what was used, and `other` what was held. */
static struct value unused(const struct measure_input *input)
{
    return input->other > 0 ? in_units(input, MAX(input->other - input->sum, 0)) : value_unknown();
}

/* The sums have only those of Slurm's readings that gpu_readings.h believes. */
static struct value idle_gpus(const struct measure_input *input)
{
    const int64_t *sums = input->group->tally.sums;

    if (sums[SUM_GPU_WATCHED] == 0 && sums[SUM_GPU_HELD] == 0)
        return value_unknown();
    return in_units(input, quantity_plus(sums[SUM_GPU_UNUSED], sums[SUM_GPU_IDLE]));
}

/* `other` is as for an amount. */
static struct value per_node(const struct measure_input *input)
{
    const int64_t *sums = input->group->tally.sums;

    if (input->other > 0 || sums[SUM_NODES_MISSING] > 0)
        return value_unknown();
    return value_ratio(input->sum, sums[SUM_NODE_MS]);
}

/* The same for memory, which is summed in MiB-seconds, while node time is in milliseconds. */
static struct value gib_per_node(const struct measure_input *input)
{
    struct value mean = per_node(input);

    return mean.kind == VALUE_REAL ? value_real(mean.real * 1000 / KIB) : mean;
}

/* What would have done in place of `asked`, by the thresholds of one job's advice. */
static struct value enough(struct value asked, struct value used_share, double wasteful_share)
{
    if (asked.kind != VALUE_REAL || used_share.kind != VALUE_REAL || used_share.real >= wasteful_share)
        return value_unknown();
    double needed = MAX(ceil(asked.real * used_share.real * HEADROOM), 1);
    return needed < asked.real ? value_quantity((int64_t)needed) : value_unknown();
}

static struct value cores_enough(const struct measure_input *input)
{
    const int64_t *sums = input->group->tally.sums;

    return enough(per_node(input), value_ratio(sums[SUM_CPU_USED], sums[SUM_CPU_HELD]), LOW_CORE_SHARE);
}

static struct value gib_enough(const struct measure_input *input)
{
    const int64_t *sums = input->group->tally.sums;

    return enough(gib_per_node(input), value_ratio(sums[SUM_MEMORY_USED], sums[SUM_MEMORY_HELD]),
                  WASTE_SHARE);
}

static struct value resource_hours(const struct measure_input *input)
{
    const struct run_sums *sums = group_run_sums(input->group);

    if (!sums->resource || sums->is_unlike || (sums->held == 0 && sums->is_partial))
        return value_unknown();
    return value_real((double)sums->held / (double)(HELD_UNIT * HOUR_MS));
}

static struct value energy_kwh(const struct measure_input *input)
{
    const struct run_sums *sums = group_run_sums(input->group);

    return sums->joules > 0 ? in_units(input, sums->joules) : value_unknown();
}

/* `sum` is the group's core time. */
static struct value energy_coverage(const struct measure_input *input)
{
    return value_ratio(group_run_sums(input->group)->metered_core_ms, input->sum);
}

static struct value queued(const struct measure_input *input)
{
    const struct queue_sums *queue = &group_run_sums(input->group)->queue;

    return queue->runs > 0 ? in_units(input, queue->seconds) : value_unknown();
}

static struct value average_queued(const struct measure_input *input)
{
    const struct queue_sums *queue = &group_run_sums(input->group)->queue;

    return value_ratio(queue->seconds, queue->runs * input->measure->unit);
}

static struct value queued_percentile(const struct measure_input *input)
{
    const struct distribution *times = &group_run_sums(input->group)->queue.times;

    if (times->length == 0)
        return value_unknown();
    return value_real(distribution_percentile(times, input->measure->percentile) /
                      (double)input->measure->unit);
}

#define OF_QUEUE .unit = HOUR, .is_extra = true, .scope = OF_BOTH, .needs_queue = true

/* clang-format off */
const struct measure measures[] = {
    { { "jobs", COLUMN_COUNT, "runs that ended in the window, those that never started included" },
      count, .sum = SUM_JOBS, .scope = OF_BOTH },
    { { "users", COLUMN_COUNT, "how many users own those runs" },
      users, .scope = OF_BOTH },
    { { "core_seconds", COLUMN_THOUSANDTHS, "cores allocated times run time; exact" },
      amount, .sum = SUM_CORE_MS, .other = SUM_CORES_MISSING },
    { { "core_hours", COLUMN_REAL, "the same in hours" },
      amount, .sum = SUM_CORE_MS, .other = SUM_CORES_MISSING, .unit = HOUR_MS },
    { { "node_hours", COLUMN_REAL, "nodes times run time, whether or not they were shared" },
      amount, .sum = SUM_NODE_MS, .other = SUM_NODES_MISSING, .unit = HOUR_MS },
    { { "gpu_hours", COLUMN_REAL, "GPUs allocated times run time" },
      amount, .sum = SUM_GPU_MS, .other = SUM_GPUS_MISSING, .unit = HOUR_MS },
    { { "mem_gib_hours", COLUMN_REAL, "memory allocated times run time" },
      amount, .sum = SUM_MIB_SECONDS, .other = SUM_MEMORY_MISSING, .unit = GIB_HOUR },
    { { "cpu_hours", COLUMN_REAL, "CPU time really used" },
      amount, .sum = SUM_CPU_MS, .other = SUM_CPU_MISSING, .unit = HOUR_MS },
    { { "cpu_eff", COLUMN_RATIO, "CPU time used over core time allocated" },
      ratio, .sum = SUM_CPU_USED, .other = SUM_CPU_HELD },
    { { "mem_eff", COLUMN_RATIO, "peak memory over memory allocated, each times run time" },
      ratio, .sum = SUM_MEMORY_USED, .other = SUM_MEMORY_HELD },
    { { "time_eff", COLUMN_RATIO, "run time over time limit" },
      ratio, .sum = SUM_TIME_USED, .other = SUM_TIME_HELD },
    { { "wasted_core_hours", COLUMN_REAL, "core hours less CPU hours, of the runs whose CPU time is known" },
      known_amount, .sum = SUM_WASTED_MS, .other = SUM_CPU_HELD, .unit = HOUR_MS },
    { { "wait_hours", COLUMN_REAL, "from submission to start, summed over the runs that ended" },
      known_amount, .sum = SUM_WAIT_SECONDS, .other = SUM_WAITS, .unit = HOUR },
    { { "avg_wait_hours", COLUMN_REAL, "the same for the average run" },
      ratio, .sum = SUM_WAIT_SECONDS, .other = SUM_WAITS, .unit = HOUR },
    { { "percent", COLUMN_PERCENT, "share of the whole report's core hours" },
      percent, .sum = SUM_CORE_MS, .other = SUM_CORES_MISSING },
    { { "cost", COLUMN_CREDITS, "credits at the rates in force at each run's start, less refunds" },
      amount, .sum = SUM_COST, .other = SUM_CORES_MISSING, .scope = OF_BOTH },
    { { "utilisation", COLUMN_RATIO, "core time over what the clusters had to give in the period" },
      utilisation, .sum = SUM_CORE_MS, .other = SUM_CORES_MISSING },
    { { "wasted_gib_hours", COLUMN_REAL, "memory allocated less peak memory, times run time" },
      unused, .sum = SUM_MEMORY_USED, .other = SUM_MEMORY_HELD, .unit = GIB_HOUR, .is_extra = true },
    { { "idle_gpu_hours", COLUMN_REAL, "GPU hours of the runs whose GPUs were never seen busy" },
      idle_gpus, .unit = HOUR_MS, .is_extra = true, .needs_idle_gpus = true },
    { { "gpu_eff", COLUMN_RATIO, "GPU time that agents found busy over GPU time allocated" },
      ratio, .sum = SUM_GPU_USED, .other = SUM_GPU_HELD, .is_extra = true },
    { { "cores_asked", COLUMN_REAL, "cores for each node, on average over time" },
      per_node, .sum = SUM_CORE_MS, .other = SUM_CORES_MISSING, .is_extra = true },
    { { "cores_enough", COLUMN_COUNT, "what would have done instead, where that is far fewer" },
      cores_enough, .sum = SUM_CORE_MS, .other = SUM_CORES_MISSING, .is_extra = true },
    { { "gib_asked", COLUMN_REAL, "memory for each node, on average over time" },
      gib_per_node, .sum = SUM_MIB_SECONDS, .other = SUM_MEMORY_MISSING, .is_extra = true },
    { { "gib_enough", COLUMN_COUNT, "what would have done instead, where that is far less" },
      gib_enough, .sum = SUM_MIB_SECONDS, .other = SUM_MEMORY_MISSING, .is_extra = true },
    { { "resource_hours", COLUMN_REAL, "with --by resource or --resource: the quantity held times run time" },
      resource_hours, .is_extra = true, .scope = OF_RESOURCES },
    { { "energy_kwh", COLUMN_REAL, "the energy of the runs that had their nodes to themselves" },
      energy_kwh, .unit = KILOWATT_HOUR, .is_extra = true, .scope = OF_BOTH, .needs_energy = true },
    { { "energy_coverage", COLUMN_RATIO, "the part of the core time that is those runs'" },
      energy_coverage, .sum = SUM_CORE_MS, .is_extra = true, .needs_energy = true },
    { { "gpu_utilisation", COLUMN_RATIO, "GPU time over the capacity of the row's GPU type, or of all GPUs" },
      gpu_utilisation, .sum = SUM_GPU_MS, .is_extra = true, .needs_gpu_capacity = true },
    { { "partition_utilisation", COLUMN_RATIO, "core time over what the row's partition had to give" },
      partition_utilisation, .sum = SUM_CORE_MS, .other = SUM_CORES_MISSING, .is_extra = true,
      .needs_partition_capacity = true },
    { { "queued_hours", COLUMN_REAL, "from eligibility to start, summed over the runs that ended" },
      queued, OF_QUEUE },
    { { "avg_queued_hours", COLUMN_REAL, "the same for the average run" },
      average_queued, OF_QUEUE },
    { { "queued_p50_hours", COLUMN_REAL, "the median: half of those runs were in the queue no longer" },
      queued_percentile, OF_QUEUE, .percentile = 50 },
    { { "queued_p90_hours", COLUMN_REAL, "the same for 90% of them" },
      queued_percentile, OF_QUEUE, .percentile = 90 },
    { { "queued_p99_hours", COLUMN_REAL, "the same for 99% of them" },
      queued_percentile, OF_QUEUE, .percentile = 99 },
};
/* clang-format on */

const size_t measure_count = G_N_ELEMENTS(measures);

struct value measure_value(const struct measure *measure, const struct group *group,
                           const struct group *total)
{
    const struct measure_input input = {
        .measure = measure,
        .group = group,
        .total = total,
        .sum = group->tally.sums[measure->sum],
        .other = group->tally.sums[measure->other],
    };

    if (group->may_repeat_runs &&
        (measure->value == count || measure->sum == SUM_WAIT_SECONDS || measure->needs_queue))
        return value_unknown();
    return measure->value(&input);
}

bool measure_is_partial(const struct measure *measure, const struct group *group)
{
    const int64_t *sums = group->tally.sums;

    if (measure->value == resource_hours)
        return group_run_sums(group)->is_partial;
    if (measure->value != amount || sums[measure->other] <= 0)
        return false;
    /* An amount that no run gives is blank, which says enough, unless it is the report's main figure. */
    return sums[measure->sum] > 0 || measure->sum == SUM_CORE_MS;
}
