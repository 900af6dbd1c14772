/*
 * What people have decided about a run's charge: a provisional charge, refunds, their voids, and moves. They
 * are kept apart from the journal, so that they outlast any correction of the run's record, and its being
 * taken back. Each names the one before it, so a run needs only the id of its last.
 */
#pragma once

#include "store/ledger.h"

/* Its texts and bytes last until the transaction ends. */
struct decision {
    enum entry_kind kind; /* a provisional ENTRY_CHARGE, ENTRY_REFUND, ENTRY_VOID or ENTRY_REASSIGNMENT */
    int64_t time,
        amount;     /* a void or a move has no amount, and a move no time if it came before any charge */
    int64_t action; /* of a refund, or of the refund that a void takes back; else 0 */
    const char *project, *payer; /* whom a move took the run from */
    const char *who, *note;
    struct bytes parts; /* of a provisional charge, packed; one from format 10 has none */
};

/*
 * Returns an array of struct decision, oldest first, that ends with the one whose id is `last`. It is empty
 * for 0. The caller frees it.
 */
GArray *decisions_read(store_t *store, int64_t last);

/* Stores a decision after the one whose id is `last`, and returns its id. */
int64_t decisions_add(store_t *store, int64_t last, const struct decision *decision);

/* Does the same for an array of them, and returns the new last id. */
int64_t decisions_save(store_t *store, int64_t last, const GArray *decisions);

/* Returns true if anything was ever decided. */
bool decisions_exist(store_t *store);

/* Returns the array's oldest decision of that kind, or NULL if it has none. */
const struct decision *decisions_find(const GArray *decisions, enum entry_kind kind);

/* Returns the array's void of the decision at that index, or NULL if that is no refund or still stands. */
const struct decision *decisions_void_of(const GArray *decisions, size_t index);

/* Returns true if the decision at that index is a refund that has not been voided. */
bool decisions_is_standing_refund(const GArray *decisions, size_t index);

/*
 * Finds all that has a decision of this action among its own. Appends the ids of stored runs to `runs`, and
 * those of pending charges to `pending`. Both are arrays of int64_t. Call it before any charge is saved.
 */
void decisions_find_holders(store_t *store, int64_t action, GArray *runs, GArray *pending);

/* Returns the array's decision at that index. */
static inline struct decision *decision_at(const GArray *decisions, size_t index)
{
    return &g_array_index(decisions, struct decision, index);
}
