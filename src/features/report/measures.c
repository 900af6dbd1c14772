#include "features/report/measures.h"

#include "features/report/advice.h"

#include <math.h>

#define HOUR_MS (HOUR * 1000)

typedef const struct measure *measure_ref;
typedef const struct group *group_ref;

static struct value count(measure_ref measure, group_ref group, G_GNUC_UNUSED group_ref total)
{
    return value_quantity(group->tally.sums[measure->sum]);
}

static struct value users(G_GNUC_UNUSED measure_ref measure, group_ref group, G_GNUC_UNUSED group_ref total)
{
    return value_quantity(group->users == 0 && group->tally.sums[SUM_JOBS] > 0 ? UNKNOWN : group->users);
}

static struct value in_units(measure_ref measure, int64_t sum)
{
    return measure->unit == 1 ? value_quantity(sum) : value_real((double)sum / (double)measure->unit);
}

static struct value amount(measure_ref measure, group_ref group, G_GNUC_UNUSED group_ref total)
{
    int64_t sum = group->tally.sums[measure->sum];

    return sum == 0 && group->tally.sums[measure->other] > 0 ? value_unknown() : in_units(measure, sum);
}

/* Of only those runs that say; `other` is zero if none does. */
static struct value known_amount(measure_ref measure, group_ref group, G_GNUC_UNUSED group_ref total)
{
    return group->tally.sums[measure->other] > 0 ? in_units(measure, group->tally.sums[measure->sum])
                                                 : value_unknown();
}

static struct value ratio(measure_ref measure, group_ref group, G_GNUC_UNUSED group_ref total)
{
    struct value value = value_ratio(group->tally.sums[measure->sum], group->tally.sums[measure->other]);

    return value.kind == VALUE_REAL ? value_real(value.real / (double)measure->unit) : value;
}

static struct value percent(measure_ref measure, group_ref group, group_ref total)
{
    struct value part = value_ratio(group->tally.sums[measure->sum], total->tally.sums[measure->sum]);

    if (part.kind != VALUE_REAL || amount(measure, group, total).kind == VALUE_UNKNOWN)
        return value_unknown();
    return value_real(100 * part.real);
}

static struct value utilisation(measure_ref measure, group_ref group, G_GNUC_UNUSED group_ref total)
{
    bool is_whole = group->capacity_ms > 0 && group->tally.sums[measure->other] == 0;

    return is_whole ? value_real((double)group->tally.sums[measure->sum] / group->capacity_ms)
                    : value_unknown();
}

static struct value unused(measure_ref measure, group_ref group, G_GNUC_UNUSED group_ref total)
{
    int64_t held = group->tally.sums[measure->other];

    return held > 0 ? in_units(measure, MAX(held - group->tally.sums[measure->sum], 0)) : value_unknown();
}

/* A Slurm that cannot read its GPUs says 0 of them all, whereas an agent that cannot says nothing. */
static struct value idle_gpus(measure_ref measure, group_ref group, group_ref total)
{
    const int64_t *sums = group->tally.sums;
    bool believes_slurm =
        total->tally.sums[measure->other] > total->tally.sums[measure->sum] && sums[measure->other] > 0;

    if (!believes_slurm && sums[SUM_GPU_HELD] == 0)
        return value_unknown();
    return in_units(measure, quantity_plus(sums[SUM_GPU_UNUSED], believes_slurm ? sums[measure->sum] : 0));
}

static struct value per_node(measure_ref measure, group_ref group, G_GNUC_UNUSED group_ref total)
{
    enum sum missing = measure->sum == SUM_CORE_MS ? SUM_CORES_MISSING : SUM_MEMORY_MISSING;
    struct value mean = value_ratio(group->tally.sums[measure->sum], group->tally.sums[SUM_NODE_MS]);

    if (mean.kind != VALUE_REAL || group->tally.sums[missing] > 0 || group->tally.sums[SUM_NODES_MISSING] > 0)
        return value_unknown();
    return value_real(measure->sum == SUM_CORE_MS ? mean.real : mean.real * 1000 / KIB);
}

/* By the thresholds of one job's advice. `other` is what was used, and the next sum what was held for that.
 */
static struct value enough(measure_ref measure, group_ref group, group_ref total)
{
    struct value asked = per_node(measure, group, total);
    struct value used = value_ratio(group->tally.sums[measure->other], group->tally.sums[measure->other + 1]);

    if (asked.kind != VALUE_REAL || used.kind != VALUE_REAL ||
        used.real >= (measure->sum == SUM_CORE_MS ? LOW_CORE_SHARE : WASTE_SHARE))
        return value_unknown();
    double needed = MAX(ceil(asked.real * used.real * HEADROOM), 1);
    return needed < asked.real ? value_quantity((int64_t)needed) : value_unknown();
}

const struct measure measures[] = {
    { { "jobs", COLUMN_COUNT, "runs that ended in the window, those that never started included" },
      count,
      SUM_JOBS },
    { { "users", COLUMN_COUNT, "how many users own those runs" }, users },
    { { "core_seconds", COLUMN_THOUSANDTHS, "cores allocated times run time; exact" },
      amount,
      SUM_CORE_MS,
      SUM_CORES_MISSING,
      1 },
    { { "core_hours", COLUMN_REAL, "the same in hours" }, amount, SUM_CORE_MS, SUM_CORES_MISSING, HOUR_MS },
    { { "node_hours", COLUMN_REAL, "nodes times run time, whether or not they were shared" },
      amount,
      SUM_NODE_MS,
      SUM_NODES_MISSING,
      HOUR_MS },
    { { "gpu_hours", COLUMN_REAL, "GPUs allocated times run time" },
      amount,
      SUM_GPU_MS,
      SUM_GPUS_MISSING,
      HOUR_MS },
    { { "mem_gib_hours", COLUMN_REAL, "memory allocated times run time" },
      amount,
      SUM_MIB_SECONDS,
      SUM_MEMORY_MISSING,
      KIB *HOUR },
    { { "cpu_hours", COLUMN_REAL, "CPU time really used" }, amount, SUM_CPU_MS, SUM_CPU_MISSING, HOUR_MS },
    { { "cpu_eff", COLUMN_RATIO, "CPU time used over core time allocated" },
      ratio,
      SUM_CPU_USED,
      SUM_CPU_HELD,
      1 },
    { { "mem_eff", COLUMN_RATIO, "peak memory over memory allocated, each times run time" },
      ratio,
      SUM_MEMORY_USED,
      SUM_MEMORY_HELD,
      1 },
    { { "time_eff", COLUMN_RATIO, "run time over time limit" }, ratio, SUM_TIME_USED, SUM_TIME_HELD, 1 },
    { { "wasted_core_hours", COLUMN_REAL, "core hours less CPU hours, of the runs whose CPU time is known" },
      known_amount,
      SUM_WASTED_MS,
      SUM_CPU_HELD,
      HOUR_MS },
    { { "wait_hours", COLUMN_REAL, "from submission to start, summed over the runs that ended" },
      known_amount,
      SUM_WAIT_SECONDS,
      SUM_WAITS,
      HOUR },
    { { "avg_wait_hours", COLUMN_REAL, "the same for the average run" },
      ratio,
      SUM_WAIT_SECONDS,
      SUM_WAITS,
      HOUR },
    { { "percent", COLUMN_PERCENT, "share of the whole report's core hours" },
      percent,
      SUM_CORE_MS,
      SUM_CORES_MISSING,
      1 },
    { { "cost", COLUMN_CREDITS, "credits at the rates in force at each run's start, less refunds" },
      amount,
      SUM_COST,
      SUM_CORES_MISSING,
      1 },
    { { "utilisation", COLUMN_RATIO, "core time over what the clusters had to give in the period" },
      utilisation,
      SUM_CORE_MS,
      SUM_CORES_MISSING },
    { { "wasted_gib_hours", COLUMN_REAL, "memory allocated less peak memory, times run time" },
      unused,
      SUM_MEMORY_USED,
      SUM_MEMORY_HELD,
      KIB *HOUR,
      true },
    { { "idle_gpu_hours", COLUMN_REAL, "GPU hours of the runs whose GPUs were never seen busy" },
      idle_gpus,
      SUM_GPU_IDLE,
      SUM_GPU_WATCHED,
      HOUR_MS,
      true },
    { { "gpu_eff", COLUMN_RATIO, "GPU time that agents found busy over GPU time allocated" },
      ratio,
      SUM_GPU_USED,
      SUM_GPU_HELD,
      1,
      true },
    { { "cores_asked", COLUMN_REAL, "cores for each node, on average over time" },
      per_node,
      SUM_CORE_MS,
      .is_extra = true },
    { { "cores_enough", COLUMN_COUNT, "what would have done instead, where that is far fewer" },
      enough,
      SUM_CORE_MS,
      SUM_CPU_USED,
      .is_extra = true },
    { { "gib_asked", COLUMN_REAL, "memory for each node, on average over time" },
      per_node,
      SUM_MIB_SECONDS,
      .is_extra = true },
    { { "gib_enough", COLUMN_COUNT, "what would have done instead, where that is far less" },
      enough,
      SUM_MIB_SECONDS,
      SUM_MEMORY_USED,
      .is_extra = true },
    { { 0 } },
};

const struct measure *measure_named(const char *name)
{
    for (const struct measure *measure = measures; measure->value; measure++)
        if (g_ascii_strcasecmp(measure->column.name, name) == 0)
            return measure;
    return NULL;
}

bool measure_is_partial(const struct measure *measure, const struct group *group)
{
    return measure->value == amount && group->tally.sums[measure->other] > 0;
}
