/* Finds the project that a run is billed to. Reports, charges and limits all share this one answer. */
#pragma once

#include "base/config.h"
#include "model/run.h"
#include "store/store.h"

/*
 * Returns the name of the run's project, or NULL if it has none. That is the first of these: the project that
 * it was charged or moved to, the one that its record names, its user's default, and the one named like its
 * group. The name belongs to the run or to the store's transaction. `config` may be NULL.
 */
const char *project_of(const struct run *run, const config_t *config, store_t *store);

/* Returns only the project that the run's own record names, as opposed to a default or a move, or NULL. */
const char *project_named_by(const struct run *run, const config_t *config, store_t *store);

/* Returns the project that has this Unix group's name, or had it before a rename, or NULL. */
const char *project_of_group(store_t *store, const char *group);
