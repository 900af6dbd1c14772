/*
 * Works out the invoices of months that are not final, from the journal. `invoice` shows them as drafts, and
 * `bank close` stores the very same. Nothing here writes, so the books stay free for holds meanwhile.
 */
#pragma once

#include "api/operation.h"
#include "store/closings.h"

/* All that closing one month stores. */
struct draft {
    struct closing month;
    GPtrArray *invoices; /* struct invoice, in order of project; they have no numbers and no full names */
    GArray *balances;    /* struct closed_balance */
    GArray *lapses;      /* struct lapse */
};

/* It owns its texts, so it outlasts the transaction. */
typedef struct drafts {
    GArray *months; /* struct draft */
    GStringChunk *texts;
} drafts_t;

/*
 * Returns a draft for each struct closing that months_not_final() gave, or with `only_last` for the last. The
 * caller frees them.
 */
drafts_t *drafts_make(const struct request *request, const GArray *months, bool only_last);
void drafts_free(drafts_t *drafts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(drafts_t, drafts_free)

/* Gives one of the invoices its users' full names. That may ask a slow directory. */
void drafts_add_full_names(drafts_t *drafts, store_t *store, struct invoice *invoice);

static inline struct draft *draft_at(const drafts_t *drafts, size_t index)
{
    return &g_array_index(drafts->months, struct draft, index);
}
