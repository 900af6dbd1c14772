/* Holds and provisional charges. Texts last until the transaction ends. */
#pragma once

#include "store/charges.h"

/* The bank's word on a run whose final record has not come: a hold, and then perhaps a provisional charge. */
struct claim {
    int64_t id;     /* 0 until it is saved */
    int64_t run_id; /* UNKNOWN until the scheduler has shown the run */
    struct run run; /* its id, start, user, resources, and in `billed` its project */
    int64_t made_at;
    const char *who;
    const char *holder; /* whose funds it holds; NULL if they are not limited */
    int64_t held, expires;
    struct charge charge;
    bool is_reassigned; /* so its project holds whatever the record says */
};

/* These give an array of struct claim, oldest first. The first also finds those made under a raw id. */
GArray *claims_of_job(store_t *store, const struct run *run);
GArray *claims_charged(store_t *store);

void claims_save(store_t *store, struct claim *claim);
void claims_remove(store_t *store, int64_t id);

/* Removes the holds that expired before then and were never charged. */
void claims_purge(store_t *store, int64_t before);

bool claims_exist(store_t *store);

struct in_use {
    int64_t jobs, cores, held;
};

/* Over the holds that have not expired. The project's covers those below it; either may be NULL for any. */
struct in_use claims_in_use(store_t *store, const char *project, const char *user, int64_t now);
int64_t claims_held_from(store_t *store, const char *holder, int64_t now);
