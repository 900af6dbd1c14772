/* Choosing the engine for a location. */
#pragma once

#include "db/database.h"

/*
 * Opens the database as it is, whatever it holds, or a temporary one for NULL. It always returns a store,
 * which the caller closes; a failure is noted in that.
 */
store_t *store_connect(const char *location, bool may_create);

/* Returns true if the store is held by SQLite. */
bool store_is_sqlite(const store_t *store);
