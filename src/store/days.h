/* Sums for each UTC day and profile, kept in the same transaction as the runs. */
#pragma once

#include "core/tally.h"
#include "store/store.h"

/* The day of runs that cannot be dated. */
#define NO_DAY INT64_C(-1)

typedef void (*day_sums_fn)(int64_t day, int64_t profile, const struct tally *tally, void *data);

/* From the first day up to but not including `end_day`, in order. */
void days_read(store_t *store, int64_t first_day, int64_t end_day, day_sums_fn visit, void *data);

/* The whole days that hold all dated usage. Empty if there is none. */
struct span days_extent(store_t *store);

/* For src/store/ alone. `sign` is 1 to add a run and -1 to take it away. */
void days_count_run(store_t *store, const struct run *run, int64_t profile, int sign);
void days_write_changes(store_t *store);
