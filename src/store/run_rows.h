/*
 * The rows of the table `runs`; only src/store/ uses this. New rows wait in a cache, which also holds the
 * rows that the coming records may match, so that an import runs no statement for a single record.
 *
 * A row that is read from the table has no `span`.
 */
#pragma once

#include "db/database.h"
#include "store/run_cache.h"
#include "store/stored_run.h"

/* A key under which a record's run may be stored. */
struct search_key {
    enum run_index index;
    struct run_key key;
};

#define MAX_SEARCH_KEYS 3

/* Fills in the record's keys, and returns how many there are. */
size_t search_keys_of(const struct run *record, struct search_key keys[MAX_SEARCH_KEYS]);

/* Returns the row of a run, but for its ids in the store and its bytes. */
struct run_row run_row_of(const struct run *run);

/* Writes the rows that wait. Any other file's SQL that names the table must come after this. */
void run_rows_write(store_t *store);

/* Returns the id of the last row, or 0 if there is none. */
int64_t run_rows_last_id(store_t *store);

/* Fetches the rows that these records may match into the cache, in few statements. */
void run_rows_expect(store_t *store, const struct run *records, size_t count);

/* Visits the rows that have one of the record's keys, some perhaps twice. */
void run_rows_find_by_id(store_t *store, const struct run *record, run_row_fn visit, void *data);

/* Visits up to 50 rows that end with the span and are in its class of length. */
void run_rows_find_by_end(store_t *store, struct span span, run_row_fn visit, void *data);

/* Visits the rows that the query finds. */
void run_rows_read(store_t *store, const struct run_query *query, run_row_fn visit, void *data);

/* Returns true if any row has one of these profiles. */
bool run_rows_exist(store_t *store, const bool *by_profile);

/* The rows from the first id to the last; only those of one load, unless that is UNKNOWN. */
struct id_range {
    int64_t first, last, load;
};

/* Visits the rows in the range, in order of id. */
void run_rows_read_range(store_t *store, struct id_range range, run_row_fn visit, void *data);

/* Removes the rows in the range. */
void run_rows_remove(store_t *store, struct id_range range);

/* Adds the row, and gives it an id one above the last. */
void run_rows_add(store_t *store, struct run_row *row);

/* Replaces the row that has the same id. `old` is the key that it has had in BY_ID. */
void run_rows_change(store_t *store, struct run_key old, const struct run_row *row);
