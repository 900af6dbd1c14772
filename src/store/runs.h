/*
 * Finding, saving and listing runs. Saving keeps the sums by day up to date.
 *
 * The runs that runs_get() and the runs_find_*() functions give borrow from the store. They last until the
 * next call of one of those, or the end of the transaction. `found` is an array of struct stored_run, which
 * they empty first and fill in order of id.
 */
#pragma once

#include "db/database.h"
#include "store/stored_run.h"

/* Appends the run's steps, which borrow from it, to an array of struct run. */
void runs_unpack_steps(store_t *store, const struct stored_run *stored, GArray *steps);

/* Says which records will be looked for next, so that few statements fetch all that they may match. */
void runs_expect(store_t *store, const struct run *records, size_t count);

/* Finds the runs that may have the record's job id, on any cluster. */
void runs_find_by_id(store_t *store, const struct run *record, GArray *found);

/*
 * Does the same for a record with times, and returns false. But where an id has a great many runs, it finds
 * only those that are nearest in time, and returns true.
 */
bool runs_find_near(store_t *store, const struct run *record, GArray *found);

/* Finds some of the runs that ended at the same moment as the record, and lasted about as long. */
void runs_find_by_end(store_t *store, const struct run *record, GArray *found);

/* Fills in the run that has this id in the store. Returns false if there is none. */
bool runs_get(store_t *store, int64_t id, struct stored_run *stored);

/* Hears of a run, which is lent for the call. */
typedef void (*run_visit_fn)(const struct stored_run *stored, void *data);

/* Visits the runs that the query finds. Rows that only hold steps are left out. */
void runs_read(store_t *store, const struct run_query *query, run_visit_fn visit, void *data);

/* Returns true if any run has a profile that is true in the array. */
bool runs_exist(store_t *store, const bool *by_profile);

/* Returns the id of the last run, or 0 if there is none. */
int64_t runs_last_id(store_t *store);

/* Stores a new run with its steps. Its id is one above the last. */
void runs_add(store_t *store, int64_t load, const struct run *run);

/* Returns true if the run and its steps are just what is stored. */
bool runs_is_same(store_t *store, const struct stored_run *old, const struct run *run);

/* Replaces a run and its steps, and keeps what they were for an undo of the load. */
void runs_replace(store_t *store, int64_t load, const struct stored_run *old, const struct run *run);

/* Changes a run but not its steps. That is no import's doing, so nothing is kept for an undo. */
void runs_rewrite(store_t *store, const struct stored_run *old, const struct run *run);

/*
 * Lets `revise` change the texts of each run with one of these profiles, and those of its steps. It does the
 * same to what is kept of those runs for an undo.
 */
void runs_revise_texts(store_t *store, const bool *by_profile, void (*revise)(struct run *run, void *data),
                       void *data);

/* Removes a run for good. */
void runs_remove(store_t *store, const struct stored_run *stored);

/*
 * Hears of each run that an undo is about to put back as it was `before`, and may change that. For a run that
 * will be removed, `before` is NULL.
 */
struct reviser {
    void (*revise)(int64_t id, const struct run *now, struct run *before, void *data);
    void *data;
};

/* Puts back what a load replaced, and removes what it added, which lies between these two ids. */
void runs_take_back(store_t *store, int64_t load, int64_t first_run, int64_t last_run,
                    struct reviser reviser);
