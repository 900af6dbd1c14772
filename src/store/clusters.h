/* Clusters: their names, their capacity over time, and renaming one. */
#pragma once

#include "model/capacity.h"
#include "store/store.h"

/* Of all that have runs or settings, in order. The array owns them. */
GPtrArray *clusters_names(store_t *store);

/* Only those that have a capacity, which is far quicker. */
GPtrArray *clusters_with_capacity(store_t *store);

/* By profile, whether it is of this cluster. Free with g_free(). */
bool *clusters_profiles(store_t *store, const char *cluster);

/* What an administrator states overrides what the scheduler says, until one with unknown cores ends that. */
enum capacity_source { CAPACITY_OBSERVED, CAPACITY_STATED };

/* An observation that says nothing new is left out. */
void clusters_add_capacity(store_t *store, const char *cluster, enum capacity_source source,
                           const struct capacity *capacity);

/* An array of struct capacity: each that has been or will be in force, oldest first. */
GArray *clusters_capacities(store_t *store, const char *cluster);

/* Gives all but its runs to another name. It fails, with nothing changed, if both have the same processes. */
bool clusters_move(store_t *store, const char *old_name, const char *new_name, GError **error);

/* Moves the runs too, and keeps the old name as a former one. Fails if both names have the same run, or
 * settings that would clash. It must end the transaction's work. */
bool clusters_rename(store_t *store, const char *old_name, const char *new_name, GError **error);
