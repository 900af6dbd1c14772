/*
 * Where each profile's runs lie in the table `runs`, so that one user's year is found without going through
 * everybody's. A place is a profile and a block of 64 ids. Jobs come in bursts, so that takes far less room
 * and time than an index would. Places are never removed, and one that has no run left does no harm.
 */
#pragma once

#include "db/database.h"
#include "store/stored_run.h"

/*
 * Places are in order of stretches of 1,024 blocks, and within those of profile. So an import writes only to
 * the last stretch, and one search in each finds a profile's places.
 */
#define FIRST_PLACE(stretch, profile) "(" stretch " * 4398046511104 + " profile " * 1024)"
#define FIRST_ID_AT_PLACE "(place / 4398046511104 * 65536 + place % 1024 * 64)"

/* SQL for "a run is at a place". Without the +, SQLite would first build an index of all runs by profile. */
#define RUN_IS_AT_PLACE                                                                                      \
    "+runs.profile = its_profile AND runs.id BETWEEN " FIRST_ID_AT_PLACE " AND " FIRST_ID_AT_PLACE " + 63"

/* Notes that the run with this id has this profile. */
void run_places_note(store_t *store, int64_t run, int64_t profile);

/* Returns true if the query is quicker by places than by time. It then writes the places that wait. */
bool run_places_suit(store_t *store, const struct run_query *query);

/* Returns how many runs lack their place. */
int64_t run_places_check(store_t *store);

/* Finds all places afresh. */
void run_places_rebuild(store_t *store);
