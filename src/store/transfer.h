/* Copies of a whole store, as it was at one moment. Others may go on writing to it meanwhile. */
#pragma once

#include "base/table.h"
#include "store/store.h"

/*
 * Fills an empty store, on either engine, and reads it back to compare; else it stays empty. The result has
 * each table's number of rows.
 */
bool transfer_copy(store_t *from, store_t *to, table_t *result, GError **error);

/* Makes a new SQLite file. An SQLite store of an older format is left in that format, and so is its copy. */
bool transfer_back_up(const char *location, const char *path, GError **error);
