/*
 * Sums for each UTC day and month, kept in the same transaction as the runs. Of a run that lasted for weeks
 * they have only the first day and the last, since storing it would else cost as much as one run for each
 * day.
 */
#pragma once

#include "model/tally.h"
#include "store/store.h"

/* The day of runs that cannot be dated. */
#define NO_DAY INT64_C(-1)

/* Stores hold these numbers. */
enum level {
    LEVEL_KIND,  /* by day, profile, state, cores and name; only of runs that have ended */
    LEVEL_DAY,   /* by day and profile */
    LEVEL_MONTH, /* by a month's first day and profile */
    LEVELS,
};

struct cell {
    int64_t day, profile;
    int64_t state, cores; /* these three only at LEVEL_KIND, where several cells may have the same */
    const char *name;
    struct tally tally;
};

/* The cell is lent for the call. */
typedef void (*cell_visit_fn)(const struct cell *cell, void *data);

/* From the first day up to but not including `end_day`. Whole months come as one, unless it is by kind. */
void days_sum(store_t *store, int64_t first_day, int64_t end_day, bool by_kind, cell_visit_fn visit,
              void *data);

/* The whole days of a run that days_sum() leaves out. A query for long runs finds all that have any. */
struct span days_left_out(const struct run *run);

/* What those days add between these two. `whole` is the run's tally. */
struct tally days_left_out_part(const struct run *run, const struct tally *whole, int64_t first_day,
                                int64_t end_day);

typedef void (*day_sums_fn)(int64_t day, int64_t profile, const struct tally *tally, void *data);

/* All of a stretch, day by day. The days that a long run has in it come as one, on the last of them. */
void days_read(store_t *store, int64_t first_day, int64_t end_day, day_sums_fn visit, void *data);

/* The whole days that hold all dated usage. Empty if there is none. */
struct span days_extent(store_t *store);

/* Counts every run afresh. */
void days_rebuild(store_t *store);

/* The days, in order, at which some level's sums are not those of the runs. Only reads. */
GArray *days_check(store_t *store);

/* For src/store/ alone. `sign` is 1 to add a run and -1 to take it away. */
void days_count_run(store_t *store, const struct run *run, int64_t profile, int sign);
void days_write_changes(store_t *store);

/* Hands on the run's part of each day, as at LEVEL_KIND. */
void days_split_run(const struct run *run, int64_t profile, cell_visit_fn visit, void *data);
void days_read_level(store_t *store, enum level level, int64_t first_day, int64_t end_day,
                     cell_visit_fn visit, void *data);

/* Its first day. */
int64_t days_month_of(int64_t day);

typedef struct day_changes day_changes_t;
void day_changes_free(day_changes_t *changes);
