/* What sacct_columns.c, which reads cells, hands to sacct_rows.c, which makes records of them. */
#pragma once

#include "schedulers/slurm/sacct/columns.h"

/* A row's values, before those that stand in for others are weighed up. */
struct row {
    struct sacct_layout *layout;
    zone_t *zone; /* optional */
    struct run record;
    struct run raw; /* JobIDRaw */
    /* These are sets of the record's time fields. */
    uint64_t walls, to_the_minute, to_the_day, yearless;
    const char *state;
    struct tres allocated, used;
    int64_t core_ms, gres_gpus, requested_memory;
    int64_t least_memory; /* that a task used */
    char requested_per;   /* 'c'ore, 'n'ode, or 0 for the job */
    const char *fault;    /* why the last cell could not be read, where there is more to say than usual */
};

void row_init(struct row *row, struct sacct_layout *layout, zone_t *zone);

/* Reads the cells into the row. False if it had to be skipped. `is_cut` may be NULL. */
bool row_read_cells(struct row *row, reading_t *reading, char **cells, const bool *is_cut);
