/* The parts of an import that is on its way to the server. Nothing of it counts until all have come. */
#pragma once

#include "db/database.h"

/* Stores the upload's next part. It also clears away uploads that have had no part for a day. */
void uploads_add(store_t *store, const char *upload, const char *part, int64_t now);

/* Removes the upload's first part and returns it, for the caller to free. Returns NULL if none is left. */
char *uploads_take(store_t *store, const char *upload);
