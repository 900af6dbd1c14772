/* Sums the selected processes by dimensions and periods. */
#pragma once

#include "features/procs/selection.h"

enum proc_sum {
    /* These are counted at the instant of a process's end. */
    PROC_SUM_COUNT,
    PROC_SUM_RUNNING,
    PROC_SUM_FAILURES,
    PROC_SUM_KILLS,
    PROC_SUM_AMBIGUOUS,
    /* These are spread evenly over its life. The times are in ticks. */
    PROC_SUM_USER_CPU,
    PROC_SUM_SYSTEM_CPU,
    PROC_SUM_ELAPSED,
    PROC_SUM_MINOR_FAULTS,
    PROC_SUM_MAJOR_FAULTS,
    PROC_SUMS,
};

/* The processes of one period and one combination of labels. */
struct proc_group {
    const char *labels[PROC_DIMENSIONS]; /* NULL in the dimensions that are not grouped by */
    struct period period;
    __int128 sums[PROC_SUMS];
    int64_t users, hosts; /* how many different ones it has */
};

typedef struct proc_totals {
    /* The caller sets what to sum, and leaves the rest zero. */
    proc_selection_t *selection; /* it is freed with the totals */
    bool is_by[PROC_DIMENSIONS];
    bool needs_jobs;

    /* The result. */
    GPtrArray *groups; /* struct proc_group, in no order */
    struct proc_group all;
    bool is_estimated; /* a boundary fell within a sum whose records have expired */

    /* For finding a group by its key, and for counting each group's users and hosts once. */
    GHashTable *by_key, *members;
} proc_totals_t;

/* Fills in the result, and adds the selection's notes to the table. Free it with proc_totals_clear(). */
void proc_totals_read(proc_totals_t *totals, table_t *result);
void proc_totals_clear(proc_totals_t *totals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(proc_totals_t, proc_totals_clear)

/* Adds the sums of one group to those of another. The counts of users and hosts cannot be added. */
void proc_group_add(struct proc_group *into, const struct proc_group *part);
