/*
 * Rows that wait in memory to be written many at once, in long statements or with COPY. A commit writes them.
 * So must any code that is about to run a statement on their table. SQLite's engine knows which tables a
 * statement uses, and fails one that would miss waiting rows, so a test shows where that was forgotten.
 */
#pragma once

#include "db/engine.h"

/* Takes one row, with a value for each of the bulk's columns, and copies its texts and bytes. */
#define deferred_add(store, bulk, ...) deferred_add_values(store, bulk, SQL_ARGUMENTS(__VA_ARGS__))
void deferred_add_values(store_t *store, const struct bulk *bulk, const struct sql_value *values, int count);

/* Writes the rows that wait for this table. With NULL, it writes those of every table. */
void deferred_write(store_t *store, const struct bulk *bulk);

/* Returns true if rows wait for any of the tables that are named in the array. */
bool deferred_waits_for(store_t *store, const GPtrArray *tables);

/* Returns the columns' names as SQL lists them, each in quotes. The caller frees the text. */
char *bulk_column_list(const struct bulk *bulk);
