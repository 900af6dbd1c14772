/*
 * Rows that are asked for one by one, by a numeric key, and mostly near each other. Where each statement is a
 * round trip, a range of them is fetched at once and kept, until the transaction ends or its room is needed.
 */
#pragma once

#include "db/sql.h"

/* How to read one kind of item. It is known by its address, so it must be static. */
struct lookup {
    const char *query;       /* gives the rows whose key, their first column, is between $1 and $2 */
    const struct bulk *bulk; /* if the table has deferred rows, which are then written first */
    size_t size;             /* of an item */
    void (*read)(store_t *store, sql_t *row, void *item);
};

/* Fills the item from the row that has this key, or with zeros if there is none. */
void read_ahead_get(store_t *store, const struct lookup *lookup, int64_t key, void *item);

/* Forgets what was fetched for the key. Call it for every change to such a row, and for every new one. */
void read_ahead_forget(store_t *store, const struct lookup *lookup, int64_t key);
