/*
 * What `corehour run` measured. Nobody vouches for these records but their owners, so they are kept apart
 * from the runs, and can reach no sum, charge or share.
 */
#pragma once

#include "model/run.h"
#include "store/store.h"

/* They are listed as those of a cluster with this name. */
#define COMMANDS_CLUSTER "run"

/*
 * Each gives the record its id, and its step's name where it is one. A handle is the owner's own random name
 * for a record; one that has come before changes nothing. A step may come before its job.
 */
void commands_add_job(store_t *store, const char *handle, struct run *record);

/* False if `job_handle` is a step's. */
bool commands_add_step(store_t *store, const char *handle, const char *job_handle, struct run *record);

/* A guest is a step of a scheduler's job, whose id the record has. */
void commands_add_guest(store_t *store, const char *handle, struct run *record);

struct command_query {
    bool wants_guests;    /* else jobs */
    const char *owner;    /* NULL for any */
    int64_t job;          /* or a raw id; UNKNOWN for any */
    struct span window;   /* that they touch */
    bool is_latest_first; /* else in order of id */
};

/* The record is lent for the call, and has no steps. Returning false stops. */
typedef bool (*command_visit_fn)(const struct run *record, void *data);

void commands_read(store_t *store, const struct command_query *query, command_visit_fn visit, void *data);

/* Appends to an array of struct run the steps of one of these jobs, or the guests of a scheduler's run. */
void commands_read_steps(store_t *store, const struct run *run, GArray *steps, GStringChunk *texts);

/* True if the store has runs with the guest's job number, and they are all other users'. */
bool commands_names_another(store_t *store, const struct run *guest);

/* The set of the ids and raw ids that have guests, as int64_t. */
GHashTable *commands_hosting_jobs(store_t *store);
