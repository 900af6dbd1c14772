/* For src/store/ alone: rows that are written many to a statement, which takes SQLite half the time. */
#pragma once

#include "store/store.h"

/*
 * Like sql_run() of `head` followed by one row's values, with the kinds i and t. The row is written before
 * any statement that names its table, and before a commit. `head` is a literal such as "INSERT INTO table
 * VALUES".
 */
void deferred_add(store_t *store, const char *table, const char *head, const char *kinds, ...);

/* With NULL, all of them. */
void deferred_write_for(store_t *store, const char *statement);
