/*
 * For src/store/ alone: the table `runs`. New rows wait in a cache, which also holds the rows that the coming
 * records may match, so that an import runs no statement for a single record.
 */
#pragma once

#include "store/run_cache.h"
#include "store/runs.h"

/* The cache, and what is known of the table, for one transaction. */
typedef struct run_rows run_rows_t;
void run_rows_free(run_rows_t *rows);

/* A key under which a record's run may be stored. */
struct run_probe {
    enum run_index index;
    struct run_key key;
};

#define MAX_PROBES 3

/* Returns how many there are. */
size_t run_probes_of(const struct run *record, struct run_probe probes[MAX_PROBES]);

/* Any other SQL that names the table must come after this. */
void run_rows_write(store_t *store);

/* A row is lent for the call, and may come twice from the first. Those that are read from the table have no
 * `span`. */
void run_rows_find_by_id(store_t *store, const struct run *record, run_row_fn visit, void *data);
void run_rows_find_by_end(store_t *store, struct span span, run_row_fn visit, void *data);
void run_rows_read(store_t *store, const struct run_query *query, run_row_fn visit, void *data);

/* Those from the first id to the last; of one load, unless that is UNKNOWN. */
struct id_range {
    int64_t first, last, load;
};

void run_rows_read_range(store_t *store, struct id_range range, run_row_fn visit, void *data);
void run_rows_remove(store_t *store, struct id_range range);

/* The row of a run, but for its ids in the store and its bytes. */
struct run_row run_row_of(const struct run *run);

/* Gives the row an id one above the last. */
void run_rows_add(store_t *store, struct run_row *row);

/* `old` is the key that it has had. */
void run_rows_change(store_t *store, struct run_key old, const struct run_row *row);
