/* Makes records of sacct's rows, however they were laid out. */
#pragma once

#include "schedulers/slurm/sacct/columns.h"

/* What a row must agree with to be a step of a job that has ended for good. */
struct ended_job {
    const char *cluster, *account; /* interned */
    int64_t start, end, run_time;
};

struct sacct_rows {
    reading_t *reading;
    struct sacct_layout layout;
    int64_t last_job, last_task; /* of the run above */
    bool may_have_bare_step;     /* its step 0 could follow with nothing but its position to show that */
    struct ended_job last_ended; /* set only in that case */
    bool last_has_slices;        /* the run above had MIG instances for GPUs */
    bool has_whole_ids;          /* an id had no dot, so 12.0 is a step and not job 12 as a fraction */
    bool has_clocks;             /* a time had a clock, so a date alone is a midnight */
    GQueue waiting;              /* rows that wait for a date that shows the order of day and month */
    size_t waiting_bytes;
};

/* Begins rows that are zeroed but for `reading` and `layout`. It warns if missing columns cost figures. */
void sacct_rows_begin(struct sacct_rows *rows);

/* Emits the row's record, or skips it. `is_cut` marks the cells that sacct cut short, and may be NULL. */
void sacct_rows_add(struct sacct_rows *rows, char **cells, const bool *is_cut);

/* Says that the rows of another export follow. */
void sacct_rows_begin_export(struct sacct_rows *rows);

/* Emits or skips the rows that still wait, and frees them. */
void sacct_rows_end(struct sacct_rows *rows);
