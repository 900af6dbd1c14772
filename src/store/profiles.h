/* A profile is the PROFILE_FIELDS of a run. Each distinct one is stored once, and sums are kept for each. */
#pragma once

#include "db/database.h"
#include "model/run.h"

/*
 * A profile has this as its `gpu_types` if its runs have GPUs and their logs say nothing of types. That keeps
 * their sums apart from those of runs with no GPU. The runs themselves have NULL.
 */
#define UNTOLD_GPU_TYPES "?"

/* Returns how many there are. Their ids are the numbers below that. */
size_t profiles_count(store_t *store);

/* Returns a run with only those fields, which lasts for the transaction; NULL if the store is damaged. */
const struct run *profiles_get(store_t *store, int64_t id);

/* Does the same into the caller's room, which is quicker for one who looks at each profile once. */
bool profiles_read(store_t *store, int64_t id, struct run *profile);

/* Sets a run to what it has from a profile. */
static inline void profile_begin_run(const struct run *profile, struct run *run)
{
    *run = *profile;
    if (run->gpu_types && *run->gpu_types == *UNTOLD_GPU_TYPES)
        run->gpu_types = NULL;
}

/* Returns the id of the run's profile, which it adds if it is new. */
int64_t profiles_id_of(store_t *store, const struct run *run);

/*
 * Lets `revise` change each profile. Sums and runs refer to a profile by its id, so they follow. Two profiles
 * may then be alike, which is harmless. It ends the life of all that profiles_get() has returned.
 */
void profiles_revise(store_t *store, void (*revise)(struct run *profile, void *data), void *data);

/* Moves the profiles of format 10, which have a row each, into blocks. */
void profiles_convert_rows(store_t *store);
