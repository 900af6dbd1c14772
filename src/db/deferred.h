/* For src/store/ alone: rows that are written many at once, in long statements or with COPY. */
#pragma once

#include "store/store.h"

/* It is known by its address, so it is static. */
struct bulk {
    const char *table, *columns; /* such as "day, sums" */
    const char *kinds;           /* as for sql_start(), or r for an id that is one above the highest */
    bool replaces;               /* a row takes the place of one with the same first column, its key */
};

/* Takes one row's values. It is written before any statement that names its table, and before a commit. */
void deferred_add(store_t *store, const struct bulk *bulk, ...);

union sql_value;
void deferred_add_values(store_t *store, const struct bulk *bulk, const union sql_value *values);

/* With NULL, all of them. */
void deferred_write_for(store_t *store, const char *statement);
