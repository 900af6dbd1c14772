/* The sums that reports are made of. They are integers, so the parts of a run add up to exactly the whole. */
#pragma once

#include "model/run.h"

/* Stores know a sum by its number. */
enum sum {
    /* Counted at the instant of a run's end. */
    SUM_JOBS,
    SUM_WAITS, /* the runs whose wait is known */
    SUM_WAIT_SECONDS,
    /* Spread evenly over the run. */
    SUM_CORE_MS,
    SUM_NODE_MS,
    SUM_GPU_MS,
    SUM_MIB_SECONDS,
    SUM_CPU_MS,
    SUM_WASTED_MS,
    SUM_COST,
    /* The two sides of each efficiency, from the runs that have both. What was held follows what was used. */
    SUM_CPU_USED,
    SUM_CPU_HELD,
    SUM_MEMORY_USED,
    SUM_MEMORY_HELD,
    SUM_TIME_USED,
    SUM_TIME_HELD,
    /* Above zero if some run's share of a sum is not known. */
    SUM_CORES_MISSING,
    SUM_NODES_MISSING,
    SUM_GPUS_MISSING,
    SUM_MEMORY_MISSING,
    SUM_CPU_MISSING,
    /* Spread evenly too: the GPU time of runs that never used their GPUs, and of all that say. */
    SUM_GPU_IDLE,
    SUM_GPU_WATCHED,
    /* Of the runs that agents sampled, which add nothing to those two: busy, all, and never-used GPU time. */
    SUM_GPU_USED,
    SUM_GPU_HELD,
    SUM_GPU_UNUSED,
    SUM_COUNT,
};

struct tally {
    int64_t sums[SUM_COUNT];
};

/* No run's share of a sum is larger: it is 2,500 million core-hours. */
#define LARGEST_SHARE (INT64_C(1) << 53)

/* Returns what a run adds to the sums in all. Until it has ended, that is only what it has held so far. */
struct tally tally_of_run(const struct run *run);

/* Returns how much of the amount has accrued `done` seconds into a run of `length` seconds. */
int64_t accrued(int64_t amount, int64_t done, int64_t length);

/* Returns the part of a run's tally that falls from `since` up to but not including `until`. */
struct tally tally_part(const struct tally *whole, struct span span, int64_t since, int64_t until);

/* Adds the part if `sign` is 1, and subtracts it if that is -1. Returns false if a sum no longer fits. */
bool tally_add(struct tally *restrict into, const struct tally *restrict part, int sign);

/* Returns true if every sum is zero. */
bool tally_is_empty(const struct tally *tally);

/* Returns a constant text on why a run or step cannot be counted, or NULL if it can. */
const char *run_find_fault(const struct run *record);
