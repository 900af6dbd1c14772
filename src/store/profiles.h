/* A profile is the PROFILE_FIELDS of a run. Each distinct one is stored once, and sums are kept for each. */
#pragma once

#include "model/run.h"
#include "store/store.h"

/* Ids are below this. */
size_t profiles_count(store_t *store);

/* A run with only those fields, which lasts until the transaction ends. NULL if the store is damaged. */
const struct run *profiles_get(store_t *store, int64_t id);

/* Adds the run's profile if it is new. */
int64_t profiles_id_of(store_t *store, const struct run *run);
