/* The sums that the store does not keep, so that a report must work them out run by run. */
#pragma once

#include "model/distribution.h"
#include "model/run.h"

/* Parts of a resource, fine enough that a thousandth of one and a MiB-second of GiB-milliseconds are whole.
 */
#define HELD_UNIT INT64_C(128000)

/* The times in the queue of the runs that ended. Like a count of jobs, they are never divided. */
struct queue_sums {
    int64_t runs, seconds;     /* of those that give their time */
    int64_t untold;            /* how many others have waited for an unknown time */
    struct distribution times; /* empty unless percentiles are asked for */
};

struct run_sums {
    /* Of a report by resource. */
    __int128 held;        /* the quantity, in HELD_UNIT, times milliseconds */
    const char *resource; /* one of those that are in `held`; NULL if there is none */
    bool is_unlike;       /* they are of several kinds, so `held` means nothing */
    bool is_partial;      /* some run's quantity is not known */

    /* Of the runs whose energy is their own. */
    int64_t joules, metered_core_ms;

    struct queue_sums queue;
};

/* Returns the sums of one ended run. Their `times` are in `bucket`, or are left empty if that is NULL. */
struct queue_sums queue_sums_of(const struct run *run, struct bucket *bucket);

/* Adds the part. Returns false if a sum no longer fits. */
bool run_sums_add(struct run_sums *into, const struct run_sums *part);

/* Frees what run_sums_add() has allocated. */
void run_sums_clear(struct run_sums *sums);
