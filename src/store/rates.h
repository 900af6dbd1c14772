/* The rates that have been set. None is ever changed: a later one takes over. */
#pragma once

#include "db/database.h"
#include "model/rate.h"

/* Returns every struct rate, in order of date. The caller frees the array; texts last for the transaction. */
GArray *rates_read(store_t *store);

/* Stores a rate, and who set it. */
void rates_add(store_t *store, const struct rate *rate, const char *who);
