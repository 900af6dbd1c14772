/*
 * Where each profile's runs lie in the table `runs`, so that one user's year is found without going through
 * everybody's. A place is a profile and a block of 64 ids. Jobs come in bursts, so that takes far less room
 * and time than an index would. Places are never removed, and one that has no run left does no harm.
 */
#pragma once

#include "db/database.h"
#include "store/stored_run.h"

/* SQL for "a run is at a place". Without the +, SQLite would first build an index of all runs by profile. */
#define RUN_IS_AT_PLACE                                                                                      \
    "+runs.profile = its_profile AND runs.id BETWEEN place / 4294967296 * 64 AND place / 4294967296 * 64 + " \
    "63"

/* Notes that the run with this id has this profile. */
void run_places_note(store_t *store, int64_t run, int64_t profile);

/* Returns true if the query is quicker by places than by time. It then writes the places that wait. */
bool run_places_suit(store_t *store, const struct run_query *query);

/* Returns how many runs lack their place. */
int64_t run_places_check(store_t *store);

/* Finds all places afresh. */
void run_places_rebuild(store_t *store);
