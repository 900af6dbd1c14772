/* Copies of a whole store, as it was at one moment. Others may go on writing to it meanwhile. */
#pragma once

#include "base/table.h"
#include "store/store.h"

/*
 * Fills an empty store, on either engine, and reads it back to compare. The result gets each table's number
 * of rows. On failure it returns false, and the store stays empty. Only one thread may copy.
 */
MUST_CHECK bool transfer_copy(store_t *from, store_t *to, table_t *result, GError **error);

/*
 * Copies a store to a new SQLite file, and returns false on failure. An SQLite store of an older format is
 * left in that format, and so is its copy.
 */
MUST_CHECK bool transfer_back_up(const char *location, const char *path, GError **error);
