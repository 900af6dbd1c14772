/* The accounts during one transaction. Credits only ever move between accounts, by entries in the journal. */
#pragma once

#include "api/operation.h"
#include "features/bank/funding.h"

typedef struct books {
    store_t *store;
    const config_t *config;
    const char *who;
    int64_t now;
    bool writes;
    GArray *rates;
    GHashTable *ledgers;  /* by project */
    GArray *billed_parts; /* the ids of parts of resized jobs, for parts_share_decisions() */
    bool has_pending_charges;
    int64_t charged;            /* how much more all runs are charged since the books were opened */
    int64_t decisions_kept;     /* how many runs that were taken back had refunds or moves */
    struct ledger *last_ledger; /* that was asked for; one charge asks several times */
} books_t;

/* One project's accounts. */
struct ledger {
    const char *project;
    GPtrArray *accounts;
    GPtrArray *deposits;  /* the soonest to end first */
    GArray *periods;      /* struct demand: each period's charges; see store/demands.h */
    GArray *written;      /* the same, as the store has them */
    GArray *withdrawals;  /* struct demand */
    GHashTable *spending; /* by day, not yet written */
    struct account *others[ACCOUNT_DEPOSIT];
};

/* Books that do not write still pay debts and lapse credits, in memory. */
books_t *books_open(store_t *store, const config_t *config, const char *who, bool writes);

/* Opens the books in the name of the request's caller. */
books_t *books_open_for(const struct request *request, bool writes);

/* Pays debts, lapses what has expired, and writes the balances. */
void books_close(books_t *books);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(books_t, books_close)

/* Reads it if need be. It lasts as long as the books. */
struct ledger *books_ledger(books_t *books, const char *project);

/* Makes the account if it is new. */
struct account *books_account(books_t *books, const char *project, enum account_kind kind);

/* Makes an empty deposit, and cuts the project's periods at its start and its end. */
struct account *books_new_deposit(books_t *books, const char *project, int64_t since, int64_t until,
                                  int64_t credit_limit);

/* NULL if the store is damaged. */
struct account *books_account_by_id(books_t *books, int64_t id);

/* Enters `entry`, which says when and why, and makes it the previous one. An amount below zero goes the other
 * way, and zero is not entered. */
void books_move(books_t *books, struct entry *entry, struct account *source, struct account *target,
                int64_t amount);

/* Notes that the payer's runs that began at `started` are charged so much more. */
void books_note_demand(books_t *books, const char *payer, int64_t started, int64_t amount);

/* Notes that so much of a deposit has just been withdrawn or transferred. */
void books_note_withdrawal(books_t *books, struct account *deposit, int64_t amount);

/* Adds to the spending of that instant's day, which gives the payer's pace. */
void books_note_spending(books_t *books, const char *payer, int64_t instant, int64_t amount);

/* What a payer's stored runs that started within some time are charged, less refunds. */
struct charged {
    int64_t runs, amount;
};

/* It reads those runs. */
struct charged books_charged_within(books_t *books, const char *payer, struct span started);

/* For funding_allot(): a new array of struct grant, in the order of the deposits, and one of struct demand.
 */
GArray *books_grants(const struct ledger *ledger);
GArray *books_demands(const struct ledger *ledger);

/* True if a run that starts then draws on it. */
static inline bool deposit_is_valid(const struct account *deposit, int64_t instant)
{
    return deposit->since <= instant && instant < deposit->until;
}

/* The project itself, or its nearest ancestor, that had had a deposit by then. NULL if none. */
const char *books_payer(books_t *books, const char *project, int64_t instant);

/* A payer's standing now. */
struct funds {
    int64_t deposited, spent, debt, held, balance, available;
    int64_t first_since; /* of its deposits */
};

/* Settles the payer's accounts first. */
struct funds books_funds(books_t *books, const char *payer);
