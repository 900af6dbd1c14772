/* Holds and provisional charges, in the table `claims`. Texts last until the transaction ends. */
#pragma once

#include "store/charges.h"

/*
 * What the bank knows of a run whose final record is not in the store: a hold and then perhaps a provisional
 * charge, a hook's refusal, or the refunds and moves of a run whose import was taken back.
 */
struct pending_charge {
    int64_t id;     /* 0 until it is saved */
    int64_t run_id; /* UNKNOWN until the scheduler has shown the run */
    struct run run; /* its id, start, user, resources, and in `billed` its project */
    int64_t made_at;
    const char *who;
    const char *holder;    /* whose funds it holds; NULL if they are not limited */
    int64_t held, expires; /* the amount of the hold, and when that ends */
    struct charge charge;
    bool is_reassigned;   /* so its project holds whatever the record says */
    int64_t undone_state; /* the state of the record that was taken back; 0 if there was none */
};

/* Returns true if it has a provisional charge, even one that nobody pays. */
static inline bool pending_charge_is_charged(const struct pending_charge *pending)
{
    return pending->charge.ended > 0;
}

/* Returns those with the run's id or raw id, on any cluster, oldest first. The caller frees the array. */
GArray *pending_charges_of_job(store_t *store, const struct run *run);

/* Returns an array of every struct pending_charge, which the caller frees. */
GArray *pending_charges_all(store_t *store);

/* Returns the sum of the payer's provisional charges, less refunds, for runs that started in that time. */
int64_t pending_charges_charged_to(store_t *store, const char *payer, struct span started);

/* Adds or replaces one, and gives a new one its id. */
void pending_charges_save(store_t *store, struct pending_charge *pending);

/* Removes the one that has this id. */
void pending_charges_remove(store_t *store, int64_t id);

/* Removes the holds that expired before then and were never charged or moved. */
void pending_charges_purge(store_t *store, int64_t before);

/* Returns true if there are any. */
bool pending_charges_exist(store_t *store);

/* Returns true if the user has any in the project or below it. */
bool pending_charges_exist_within(store_t *store, const char *project, const char *user);

struct in_use {
    int64_t jobs, cores, held;
};

/*
 * Returns the sums over the holds that have not expired. Those of a project include the projects below it.
 * Either the project or the user may be NULL for any.
 */
struct in_use pending_charges_in_use(store_t *store, const char *project, const char *user, int64_t now);

/* Hears of so many holds that are alike. The run has only their `billed`, cluster, partition and resources.
 */
typedef void (*holds_visit_fn)(const struct run *each, int64_t holds, void *data);

/* Visits the same holds as pending_charges_in_use() sums. */
void pending_charges_read_resources(store_t *store, const char *project, const char *user, int64_t now,
                                    holds_visit_fn visit, void *data);

/*
 * Visits what is held for the jobs that started since `until_now.from`, in holds that have not expired by its
 * end. It takes the user's in all projects, or with no user those of the project and of all below it.
 */
void pending_charges_read_held(store_t *store, const char *project, const char *user, struct span until_now,
                               amount_visit_fn visit, void *data);

/* Returns how much of the project's own funds is in holds that have not expired. */
int64_t pending_charges_held_from(store_t *store, const char *holder, int64_t now);
