/* The rates that have been set. None is ever changed: a later one takes over. */
#pragma once

#include "model/rate.h"
#include "store/store.h"

/* An array of struct rate, in order of date. Its texts last until the transaction ends. */
GArray *rates_read(store_t *store);

void rates_add(store_t *store, const struct rate *rate, const char *who);
