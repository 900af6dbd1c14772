/*
 * The names that clusters go by. A cluster answers to its name in any capitals, and to those that it had
 * before `cluster rename`. Other tables, but for the journal, hold only its present name, which these
 * functions give. A name that they return lasts as long as the process, or is the one that they were given.
 */
#pragma once

#include "db/database.h"

/* Returns the present name of the cluster that goes by this one, or else the name itself, even NULL. */
const char *cluster_names_resolve(store_t *store, const char *name);

/* Returns true if both names stand for one cluster, also if that is not stored yet. */
bool cluster_names_agree(store_t *store, const char *a, const char *b);

/* Resolves a name that is about to be stored, and adds it if it is new, so that other spellings find it. */
const char *cluster_names_enrol(store_t *store, const char *name);

/* Makes just this spelling a cluster's present name, and returns it. The scheduler may be UNKNOWN. */
const char *cluster_names_save(store_t *store, const char *name, int64_t scheduler);

/* Returns the enum scheduler_kind of the cluster's first records, or UNKNOWN if it has had none. */
int64_t cluster_names_scheduler(store_t *store, const char *name);

/* Makes every name of one cluster stand for another. */
void cluster_names_redirect(store_t *store, const char *old_name, const char *new_name);

/* Frees a former name for another cluster. */
void cluster_names_forget(store_t *store, const char *name);
