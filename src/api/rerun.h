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
    table_t before;         /* for its drain */
    size_t columns, notes;  /* that it had */
    size_t sent, seen;      /* drains that have gone out, and that this try has made */
    uint64_t sent_sum, sum; /* of their cells */
} rerun_t;

/* The table has no rows yet. It is watched until rerun_end(). */
void rerun_begin(rerun_t *rerun, store_t *store, table_t *table);
void rerun_end(rerun_t *rerun);

/* Before a commit: fails the transaction if this try has not got as far as an earlier one. */
void rerun_check(const rerun_t *rerun);

/* As store_retries(), and empties the table for the next try. */
bool rerun_is_due(rerun_t *rerun, GError **error);
