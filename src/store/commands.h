/*
 * What `corehour run` measured. Only their owners answer for these records, so they are kept apart from the
 * runs, and can reach no sum, charge or share.
 *
 * A record is a job, a step of such a job, or a guest: a step of a scheduler's job. Its handle is its owner's
 * own random name for it. Adding a record whose handle has come before changes nothing.
 */
#pragma once

#include "db/database.h"
#include "model/run.h"

/* They are listed as those of a cluster with this name. */
#define COMMANDS_CLUSTER "run"

/* Stores a job, and gives the record its id. */
void commands_add_job(store_t *store, const char *handle, struct run *record);

/*
 * Stores a step, which may come before its job, and gives the record its job's id and its step's name.
 * Returns false if `job_handle` is a step's.
 */
bool commands_add_step(store_t *store, const char *handle, const char *job_handle, struct run *record);

/* Stores a guest of the job whose id the record has, and gives the record its step's name. */
void commands_add_guest(store_t *store, const char *handle, struct run *record);

struct command_query {
    bool wants_guests;    /* else jobs */
    const char *owner;    /* NULL for any */
    int64_t job;          /* or a raw id; UNKNOWN for any */
    struct span window;   /* that they touch */
    bool is_latest_first; /* else in order of id */
};

/* Hears of a record, which is lent for the call and has no steps. Returning false stops the reading. */
typedef bool (*command_visit_fn)(const struct run *record, void *data);

/* Visits the records that the query finds. */
void commands_read(store_t *store, const struct command_query *query, command_visit_fn visit, void *data);

/*
 * Appends, to an array of struct run, the steps of one of these jobs or the guests of a scheduler's run.
 * Their texts are kept in `texts`.
 */
void commands_read_steps(store_t *store, const struct run *run, GArray *steps, GStringChunk *texts);

/* Returns true if the store has runs with the guest's job number, and they are all other users'. */
bool commands_names_another(store_t *store, const struct run *guest);

/* Returns the set of the job ids and raw ids (int64_t) that have guests. The caller frees it. */
GHashTable *commands_hosting_jobs(store_t *store);
