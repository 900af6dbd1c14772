/*
 * The months that are closed, and what is kept of each beside its invoices: the tree of projects, the payers'
 * balances and the credits that lapsed. Texts last until the transaction ends. The caller frees each array.
 */
#pragma once

#include "db/database.h"
#include "model/invoice.h"

/* Returns the instant from which entries can be made. It is 0 if no month was ever closed. */
int64_t closings_open_since(store_t *store);

/* Returns an array of every struct closing, oldest first. Those that are not yet final come last. */
GArray *closings_all(store_t *store);

/* Returns the index of the month in such an array that holds the instant, or its length if none does. */
size_t closings_place(const GArray *closings, int64_t instant);

/* Fills in the final month that holds the instant, and returns false if the instant is later than all. */
bool closings_find_final(store_t *store, int64_t instant, struct closing *closing);

/* Returns the end of the last final month, or 0. */
int64_t closings_final_until(store_t *store);

/* Stores a month that is not final yet. From then on nothing is entered into it. */
void closings_add(store_t *store, const struct closing *closing);

/* Marks the month as final. Returns false if it was already. */
bool closings_make_final(store_t *store, const char *month);

/* Keeps the projects' present names and parents under this name. */
void closings_keep_tree(store_t *store, const char *tree);

/* Returns what a project was called in that tree, or NULL if it did not exist yet. */
const char *closings_project_name(store_t *store, const char *tree, const char *project);

/* Returns true if the project had any below it in that tree. */
bool closings_had_projects_below(store_t *store, const char *tree, const char *project);

/* Credits that a payer lost when a deposit ended. */
struct lapse {
    const char *payer;
    int64_t time, amount;
    bool is_correction;      /* of what the closed months show, after a late record or a void */
    bool is_for_earlier_run; /* a refund or a move of a run from before the period caused it; not stored */
};

/* Returns an array of struct lapse: the payer's in closed months, in order of time. */
GArray *closings_lapses(store_t *store, const char *payer);

/* Stores a lapse of a month that is being closed. */
void closings_add_lapse(store_t *store, const struct lapse *lapse);

/* How a payer stood at the end of a closed month. */
struct closed_balance {
    const char *payer, *month;
    int64_t balance;
    int64_t due;    /* what it was billed for the month, which is entered at the start of the next */
    int64_t until;  /* the end of the month; this and the next are only read */
    int64_t lapsed; /* in all closed months together */
};

/* Returns an array of struct closed_balance: the latest of each payer. */
GArray *closings_last_balances(store_t *store);

/* Returns an array of up to so many of those whose `due` has yet to be entered in the journal. */
GArray *closings_dues_to_enter(store_t *store, int64_t limit);

/* Stores a balance of a month that is being closed. */
void closings_add_balance(store_t *store, const struct closed_balance *balance);

/* Notes that the balance's `due` is in the journal. */
void closings_note_entered(store_t *store, const struct closed_balance *balance);

static inline struct closing *closing_at(const GArray *closings, size_t index)
{
    return &g_array_index(closings, struct closing, index);
}

static inline struct lapse *lapse_at(const GArray *lapses, size_t index)
{
    return &g_array_index(lapses, struct lapse, index);
}

static inline struct closed_balance *closed_balance_at(const GArray *balances, size_t index)
{
    return &g_array_index(balances, struct closed_balance, index);
}
