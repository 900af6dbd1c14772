/* Which clusters there are, and the capacity of each over time. */
#pragma once

#include "db/database.h"
#include "model/capacity.h"

/* Returns the sorted names of all that have runs or settings. The caller frees the array, which owns them. */
GPtrArray *clusters_names(store_t *store);

/* Does the same for only those that have a capacity, which is far quicker. */
GPtrArray *clusters_with_capacity(store_t *store);

/* Returns an array that says of each profile whether it is of this cluster. Free it with g_free(). */
bool *clusters_profiles(store_t *store, const char *cluster);

/* What an administrator states overrides what the scheduler says, until one with unknown cores ends that. */
enum capacity_source { CAPACITY_OBSERVED, CAPACITY_STATED };

/* Stores a capacity. An observation that says nothing new is left out. */
void clusters_add_capacity(store_t *store, const char *cluster, enum capacity_source source,
                           const struct capacity *capacity);

/* Returns each struct capacity that was or will be in force, oldest first. The caller frees the array. */
GArray *clusters_capacities(store_t *store, const char *cluster);
