/* Giving what a store has of one cluster to another name. */
#pragma once

#include "db/database.h"

/*
 * Gives all but its runs to the new name. If both names have the same processes, it fails with ERROR_CONFLICT
 * and changes nothing.
 */
bool clusters_move(store_t *store, const char *old_name, const char *new_name, GError **error);

/*
 * Moves the runs too, and keeps the old name as a former one. It also fails with ERROR_CONFLICT if both names
 * have the same run, or settings that would clash. It must be the last of its transaction's work.
 */
MUST_CHECK bool clusters_rename(store_t *store, const char *old_name, const char *new_name, GError **error);

/*
 * Does what cluster_names_enrol() does, for a name that a scheduler's records bring. The first of these
 * settle the cluster's spelling, which for Slurm is in lower case. Settings that were made before them move
 * to it.
 */
const char *cluster_names_enrol_records(store_t *store, const char *name, int64_t scheduler);
