/* Sums the selected processes by dimensions and periods. */
#pragma once

#include "features/procs/selection.h"

enum proc_sum {
    /* Counted at the instant of a process's end. */
    PROC_SUM_COUNT,
    PROC_SUM_RUNNING,
    PROC_SUM_FAILURES,
    PROC_SUM_KILLS,
    PROC_SUM_AMBIGUOUS,
    /* Spread evenly over its life. */
    PROC_SUM_USER_CPU,
    PROC_SUM_SYSTEM_CPU,
    PROC_SUM_ELAPSED,
    PROC_SUM_MINOR_FAULTS,
    PROC_SUM_MAJOR_FAULTS,
    PROC_SUMS,
};

struct proc_group {
    const char *labels[PROC_DIMENSIONS];
    int64_t since; /* of its period */
    struct period period;
    __int128 sums[PROC_SUMS];
    int64_t users, hosts;
};

typedef struct proc_totals {
    /* What to sum. */
    proc_selection_t *selection;
    bool is_by[PROC_DIMENSIONS];
    bool needs_jobs;

    GPtrArray *groups;
    struct proc_group all;
    bool is_estimated; /* a boundary fell within a sum whose records have expired */

    GHashTable *by_key, *members;
} proc_totals_t;

void proc_totals_read(proc_totals_t *totals, table_t *result);
void proc_totals_clear(proc_totals_t *totals);

void proc_group_add(struct proc_group *into, const struct proc_group *part);
