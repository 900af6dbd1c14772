/* Finding, saving and listing runs. Saving keeps the sums by day up to date. */
#pragma once

#include "model/run.h"
#include "store/store.h"

struct stored_run {
    int64_t id, load, profile;
    struct run run; /* without its steps */
    const char *packed_steps;
    size_t packed_steps_length;
};

/* Appends its steps, which borrow from it, to an array of struct run. */
void runs_unpack_steps(store_t *store, const struct stored_run *stored, GArray *steps);

/*
 * These fill an array of struct stored_run, which lasts until the next such call. The first finds those
 * that may have the record's id, on any cluster; the second some of those that ended with it.
 */
void runs_find_by_id(store_t *store, const struct run *record, GArray *found);
void runs_find_by_end(store_t *store, const struct run *record, GArray *found);

/*
 * The same as the first for a record with times. Where an id has a great many runs it finds only those that
 * are nearest in time, and returns true.
 */
bool runs_find_near(store_t *store, const struct run *record, GArray *found);

/* Says which records will be looked for next, so that few statements fetch what they may match. */
void runs_expect(store_t *store, const struct run *records, size_t count);

/* Its id is one above the last. */
void runs_add(store_t *store, int64_t load, const struct run *run);

/* It lasts as those do. False if there is none. */
bool runs_get(store_t *store, int64_t id, struct stored_run *stored);

bool runs_is_same(store_t *store, const struct stored_run *old, const struct run *run);

/* Changes a run but for its steps, as no import's doing. */
void runs_rewrite(store_t *store, const struct stored_run *old, const struct run *run);

/* Replaces a run, keeping what it was for an undo. */
void runs_replace(store_t *store, int64_t load, const struct stored_run *old, const struct run *run);

/* With no way back. */
void runs_remove(store_t *store, const struct stored_run *stored);

/* Hears of a run that is about to be put back as it was `before`, which it may change, or with NULL removed.
 */
struct reviser {
    void (*revise)(int64_t id, const struct run *now, struct run *before, void *data);
    void *data;
};

/* Puts back what a load replaced, and removes what it added. */
void runs_take_back(store_t *store, int64_t load, int64_t first_run, int64_t last_run,
                    struct reviser reviser);

/* The id of the last run. */
int64_t runs_last_id(store_t *store);

/* The run is lent for the call. */
typedef void (*run_visit_fn)(const struct stored_run *stored, void *data);

/* In seconds: about 24 days, and 136 years. Each is the bound of a class in the index of times. */
#define SHORTEST_LONG_RUN (INT64_C(1) << 21)
#define LONGEST_LONG_RUN ((INT64_C(1) << 32) - 1)

struct run_query {
    struct span window; /* finds at least those that touch it; UNKNOWN for all, undated ones too */
    const bool *wanted; /* by profile; NULL for all */
    int64_t job;        /* or a raw id; UNKNOWN for any */
    bool is_listing;    /* in order of id and with steps */
    bool is_long;       /* with a window, it need find only long runs */
};

void runs_read(store_t *store, const struct run_query *query, run_visit_fn visit, void *data);

/* True if any run has one of these profiles. */
bool runs_exist(store_t *store, const bool *by_profile);
