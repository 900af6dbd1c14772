/* The store's tables, and the steps from each format version to the next. */
#pragma once

#include "db/sql.h"

/* Brings the store to the current format. An empty file becomes a store only if `may_create`. */
bool schema_prepare(store_t *store, bool may_create, GError **error);
