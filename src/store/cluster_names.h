/*
 * The names that clusters go by. A cluster answers to its name in any capitals, and to those that it had
 * before `cluster rename`. All other tables hold only its present name, which these functions give. What
 * they return lasts as long as the process, or is the name that they were given.
 */
#pragma once

#include "store/store.h"

/* The name itself if no cluster goes by it. NULL stays NULL. */
const char *cluster_names_resolve(store_t *store, const char *name);

/* True if both stand for one cluster, also if that is not stored yet. */
bool cluster_names_agree(store_t *store, const char *a, const char *b);

/* Resolves a name that is about to be stored, so that other spellings will find it. */
const char *cluster_names_enrol(store_t *store, const char *name);

/*
 * The same for a name that a scheduler's records bring. The first of these settle the cluster's spelling,
 * which for Slurm is in lower case, and settings that were made before them follow it.
 */
const char *cluster_names_enrol_records(store_t *store, const char *name, int64_t scheduler);

/* The enum scheduler of the cluster's first records; UNKNOWN if it has had none. */
int64_t cluster_names_scheduler(store_t *store, const char *name);

/* Makes every name of one cluster stand for another. */
void cluster_names_redirect(store_t *store, const char *old_name, const char *new_name);

/* Frees a former name for another cluster. */
void cluster_names_forget(store_t *store, const char *name);

/* For a store of format 10: enrols its names, and joins settings to the runs that they missed by their case.
 */
void cluster_names_upgrade(store_t *store);
