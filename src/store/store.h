/* Opening a store. db/database.h has its transactions, and the other files here have its tables. */
#pragma once

#include "db/database.h"

/*
 * Opens the store in a file or at a postgresql:// address, and brings it to the current format. Only a store
 * that is opened for writing is created; else the lack of one is ERROR_NOT_FOUND. Returns NULL on failure.
 * The caller closes the store.
 */
store_t *store_open(const char *location, bool for_writing, GError **error);

/* Opens a store for writing, and first passes a sentence to `tell` if it has to make or convert it. */
store_t *store_open_telling(const char *location, void (*tell)(const char *sentence), GError **error);

/* Opens a store only if it has the current format. Otherwise it returns NULL, and has changed nothing. */
store_t *store_open_if_current(const char *location);

/* Opens an empty store that vanishes when the caller closes it. Returns NULL on failure. */
store_t *store_open_scratch(GError **error);

/*
 * Opens a scratch store that is to be filled once and asked once, which is quicker. Its whole life is one
 * transaction, so nothing is ever rolled back.
 */
store_t *store_open_throwaway(GError **error);

/*
 * Opens the database as it is, whatever it holds, or a temporary one for NULL. It always returns a store,
 * which the caller closes; a failure is noted in that.
 */
store_t *store_connect(const char *location, bool may_create);
