/*
 * For src/store/ alone: rows that are asked for one by one, mostly near each other. Where each statement is a
 * round trip, a stretch of them is fetched at once and kept, until the transaction ends or its room is
 * needed.
 */
#pragma once

#include "db/sql.h"

/* It is known by its address, so it is static. */
struct lookup {
    const char *query; /* of the rows whose key, their first column, is between ?1 and ?2 */
    size_t size;       /* of an item */
    void (*read)(store_t *store, sql_t *row, void *item);
};

/* Fills the item, with zeros if there is no such row. */
void read_ahead_get(store_t *store, const struct lookup *lookup, int64_t key, void *item);

/* Must come with every change to such a row, and every new one. */
void read_ahead_forget(store_t *store, const struct lookup *lookup, int64_t key);
