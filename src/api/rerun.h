/*
 * Lets an operation fill its table again after a lost connection. Rows that have gone out cannot be taken
 * back, so a further try must begin with the very same rows, and only what follows them is passed on.
 */
#pragma once

#include "base/table.h"
#include "store/store.h"

typedef struct rerun {
    store_t *store;
    table_t *table;
    table_drain_fn drain; /* the table's own, with its data */
    void *drain_data;
    size_t columns, notes; /* how many the table had before the first try */
    size_t drains_sent;    /* how many lots of rows have gone out, over all tries */
    size_t drains_seen;    /* how many this try has made */
    uint64_t hash_sent;    /* of all cells that have gone out */
    uint64_t hash_seen;    /* of all cells that this try has drained */
} rerun_t;

/* Starts to watch what is drained from a table, which has no rows yet. */
void rerun_begin(rerun_t *rerun, store_t *store, table_t *table);

/* Gives the table its own drain back. */
void rerun_end(rerun_t *rerun);

/* Fails the store's transaction if this try has not got as far as an earlier one. Call it before the commit.
 */
void rerun_check(const rerun_t *rerun);

/* Returns true if store_retries() asks for another try. It then clears the error and empties the table. */
bool rerun_is_due(rerun_t *rerun, GError **error);
