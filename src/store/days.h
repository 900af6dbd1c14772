/*
 * Reading the sums of runs for each UTC day and month. They change in the same transaction as the runs.
 * A range of days goes from `first_day` up to but not including `end_day`.
 */
#pragma once

#include "db/database.h"
#include "store/cells.h"
#include "store/queue_times.h"

/*
 * Visits cells that add up to the range, but for what days_left_out() says of long runs. A whole month comes
 * as one day, unless the cells are wanted `by_kind`.
 */
void days_sum(store_t *store, int64_t first_day, int64_t end_day, bool by_kind, cell_visit_fn visit,
              void *data);

/* Does the same, but never takes a month as one. */
void days_sum_daily(store_t *store, int64_t first_day, int64_t end_day, bool by_kind, cell_visit_fn visit,
                    void *data);

/* Does what days_sum() does `by_kind`, but far quicker, for one who looks only at the cells' states. */
void days_sum_by_state(store_t *store, int64_t first_day, int64_t end_day, cell_visit_fn visit, void *data);

/* Hears of some of a profile's usage on a day. The tally is lent for the call. */
typedef void (*day_sums_fn)(int64_t day, int64_t profile, const struct tally *tally, void *data);

/* Visits all usage in the range, day by day. A long run's middle days come as one, on the last of them. */
void days_read(store_t *store, int64_t first_day, int64_t end_day, day_sums_fn visit, void *data);

/* Visits the times in the queue of the runs that ended in the range. */
void days_read_queue(store_t *store, int64_t first_day, int64_t end_day, queue_times_fn visit, void *data);

/* Returns the time of the whole days that hold all dated usage. It is empty if there is none. */
struct span days_extent(store_t *store);

/* Counts every run afresh. */
void days_rebuild(store_t *store);

/* Returns the days (int64_t), in order, that have a wrong sum at some level. The caller frees the array. */
GArray *days_check(store_t *store);
