/* The accounts during one transaction. Credits only ever move between accounts, by entries in the journal. */
#pragma once

#include "core/config.h"
#include "store/ledger.h"

typedef struct books {
    store_t *store;
    const config_t *config;
    const char *who;
    int64_t now;
    bool writes;
    GArray *rates;
    GHashTable *ledgers; /* by project */
    GArray *unwritten;   /* struct entry: what books that only read would have entered by now */
    bool has_claims;
    int64_t refunds_dropped;    /* with the runs that they were for */
    struct ledger *last_ledger; /* that was asked for; one charge asks several times */
} books_t;

/* One project's accounts. */
struct ledger {
    const char *project;
    GPtrArray *accounts;
    GPtrArray *deposits;  /* the soonest to end first */
    GHashTable *spending; /* by day, not yet written */
    struct account *others[ACCOUNT_DEPOSIT];
};

books_t *books_open(store_t *store, const config_t *config, const char *who, bool writes);

/* Pays debts, lapses what has expired, and writes the balances. */
void books_close(books_t *books);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(books_t, books_close)

struct ledger *books_ledger(books_t *books, const char *project);

/* These make the account if it is new. */
struct account *books_account(books_t *books, const char *project, enum account_kind kind);
struct account *books_new_deposit(books_t *books, const char *project, int64_t since, int64_t until,
                                  int64_t credit_limit);

/* NULL if the store is damaged. */
struct account *books_account_by_id(books_t *books, int64_t id);

/* Enters `entry`, which says when and why, and makes it the previous one. An amount of zero is not entered.
 */
void books_move(books_t *books, struct entry *entry, struct account *source, struct account *target,
                int64_t amount);

void books_lapse(books_t *books, struct account *deposit, int64_t amount, int64_t instant);

/* Brings back what lapsed of an expired deposit, for a run that began while it was valid. */
void books_reopen(books_t *books, struct account *deposit);

void books_note_spending(books_t *books, const char *payer, int64_t instant, int64_t amount);

static inline bool deposit_is_valid(const struct account *deposit, int64_t instant)
{
    return deposit->since <= instant && instant < deposit->until;
}

/* The project itself, or its nearest ancestor, that had had a deposit by then. NULL if none. */
const char *books_payer(books_t *books, const char *project, int64_t instant);

/* A payer's standing now. */
struct funds {
    int64_t deposited, spent, debt, held, balance, available;
    int64_t first_since, last_until; /* of its deposits; the latter of the valid ones */
};

struct funds books_funds(books_t *books, const char *payer);
