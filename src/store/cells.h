/*
 * A cell is the sum of the runs that share a day and a profile. This cuts a run into cells, and packs the
 * lists of them that the table `days` holds.
 *
 * Of a run that lasted for weeks, only the first day and the last have cells. Storing it would otherwise
 * cost as much as storing one run for each day.
 */
#pragma once

#include "base/bytes.h"
#include "model/tally.h"

/* The day of runs that cannot be dated. */
#define NO_DAY INT64_C(-1)

/* The levels of detail at which sums are kept. Stores hold these numbers. */
enum level {
    LEVEL_KIND,  /* by day, profile, state, cores and name; only of runs that have ended */
    LEVEL_DAY,   /* by day and profile */
    LEVEL_MONTH, /* by a month's first day, profile and state */
    LEVEL_QUEUE, /* no cells, but the lists of store/queue_times.h */
    LEVELS,
};

struct cell {
    int64_t day; /* UTC days since 1970 */
    int64_t profile;
    int64_t state, cores; /* these and the name only where the level has them */
    const char *name;
    struct tally tally;
    const struct cell *next; /* the one that is visited after it, if that is known */
};

/* Hears of a cell, which is lent for the call. */
typedef void (*cell_visit_fn)(const struct cell *cell, void *data);

/* Visits the run's part of each day, as a cell at LEVEL_KIND. */
void cells_split_run(const struct run *run, int64_t profile, cell_visit_fn visit, void *data);

/* Returns the whole days of a run that have no cells. A query for long runs finds all runs that have any. */
struct span days_left_out(const struct run *run);

/* Returns what those days add from `first_day` until `end_day` begins. `whole` is the run's tally. */
struct tally days_left_out_part(const struct run *run, const struct tally *whole, int64_t first_day,
                                int64_t end_day);

/* Returns the first day of the month that holds this day. */
int64_t month_of_day(int64_t day);

/* Returns the first day of the month after that. */
int64_t month_after_day(int64_t day);

/* Orders two cells by all but their day, as strcmp() does. A packed list is in this order. */
int cell_compare(const struct cell *a, const struct cell *b);

/* Returns true if the level's lists are `by_kind`. Those of months are, with no cores and no names. */
static inline bool level_has_kinds(enum level level)
{
    return level != LEVEL_DAY;
}

/* Appends a cell to a list, unless it is empty. Only a list `by_kind` holds states, cores and names. */
void cell_pack(GString *out, const struct cell *cell, bool by_kind);

/* Visits the cells of one day's list. Returns false if it is damaged. */
bool cells_visit(struct bytes list, int64_t day, bool by_kind, cell_visit_fn visit, void *data);

/* Appends the sum of two lists. Returns false if one of them is damaged. */
bool cells_add(GString *out, struct bytes first, struct bytes second, bool by_kind);
