/*
 * The books are the bank's accounts as one transaction sees them. They are read when first needed, changed in
 * memory, and written when the books are closed. Credits only ever move between accounts, by entries in the
 * journal. A project that has had a deposit or is post-paid is a payer: it pays for its own runs and for
 * those below it.
 */
#pragma once

#include "api/operation.h"
#include "base/zone.h"
#include "features/bank/funding.h"

/* No balance may pass this. It is far below 64 bits, so sums of a few balances cannot overflow. */
#define MAX_BALANCE (5 * LARGEST_AMOUNT)

/* The credit limit of a post-paid project that has none. */
#define NO_CREDIT_LIMIT LARGEST_AMOUNT

/* One project's accounts. */
struct ledger {
    const char *project;
    GPtrArray *accounts;                     /* struct account: all of them */
    GPtrArray *deposits;                     /* those that are deposits, the soonest to end first */
    struct account *others[ACCOUNT_DEPOSIT]; /* the rest by kind; NULL until one is needed */
    GArray *periods;                         /* struct demand: each period's charges; see store/demands.h */
    GArray *stored_periods;                  /* the same, as the store has them */
    GArray *withdrawals;                     /* struct demand */
    GHashTable *spending;                    /* amounts by UTC day, which are not yet written */
};

typedef struct books {
    store_t *store;
    const config_t *config;
    const char *who; /* the user in whose name entries are made */
    int64_t now;
    int64_t open_since; /* the end of the last closed month, before which nothing is entered; else 0 */
    bool writes;
    zone_t *zone;               /* NULL until books_zone() needs it */
    GArray *rates;              /* struct rate, in order of date */
    GHashTable *offers;         /* what quotes and limits remember of the capacities; may be NULL */
    GHashTable *worked_in;      /* each user's set of charged projects; NULL until a cap needs it */
    GHashTable *ledgers;        /* struct ledger, by project */
    struct ledger *last_ledger; /* the one last asked for, since one charge asks several times */
    GArray *billed_parts;       /* the ids of the parts of resized jobs that were billed */
    GHashTable *in_use;   /* the sums that limits have been held against, as they were when first needed */
    GString *price_parts; /* the room that charge_terms_set_price() lends */
    bool has_pending_charges; /* if false, no run needs to look for its hold */
    int64_t charged;          /* how much more all runs are charged since the books were opened */
    int64_t decisions_kept;   /* how many runs that were taken back had refunds or moves */
} books_t;

/*
 * Opens the books in the name of the request's caller, who closes them before the transaction ends. Books
 * that do not write still pay debts and let credits lapse, but only in memory.
 */
books_t *books_open(const struct request *request, bool writes);

/* Pays debts, lets expired credits lapse, writes the balances, and frees the books. They may be NULL. */
void books_close(books_t *books);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(books_t, books_close)

/* Returns the site's zone, which belongs to the books. */
zone_t *books_zone(books_t *books);

/* Returns a project's ledger, and reads it if need be. Ledgers and their accounts belong to the books. */
struct ledger *books_ledger(books_t *books, const char *project);

/* Returns the project's account of a kind other than a deposit, and makes it if it is new. */
struct account *books_account(books_t *books, const char *project, enum account_kind kind);

/* Returns the account with this id. If there is none, it fails the transaction and returns NULL. */
struct account *books_account_by_id(books_t *books, int64_t id);

/*
 * Makes and returns a deposit with the form, times, amount, credit limit and action of `terms`, and cuts the
 * project's periods at its start and its end. The caller then moves the amount into it.
 */
struct account *books_new_deposit(books_t *books, const char *project, struct account terms);

/* Moves a deposit's end to a later time. What had lapsed of it comes back. */
void books_extend_deposit(books_t *books, struct account *deposit, int64_t until);

/* Takes back by `entry` all that was put into a deposit and not withdrawn. What it paid for is owed again. */
void books_void_deposit(books_t *books, struct account *deposit, struct entry *entry);

/*
 * Moves an amount between two accounts, and appends `entry`, which says when and why, to the journal. The new
 * entry's id is left in `entry->previous`. An amount below zero goes the other way. Zero is entered only
 * if the entry has parts. An entry for a closed month goes into the first open one.
 */
void books_move(books_t *books, struct entry *entry, struct account *source, struct account *target,
                int64_t amount);

/* Notes that the payer's runs that began at `started` are charged so much more. */
void books_note_demand(books_t *books, const char *payer, int64_t started, int64_t amount);

/* Notes that so much of a deposit has just been withdrawn or transferred. */
void books_note_withdrawal(books_t *books, struct account *deposit, int64_t amount);

/* Adds to the payer's spending on that instant's day, from which `balance` works out its pace. */
void books_note_spending(books_t *books, const char *payer, int64_t instant, int64_t amount);

/* A number of runs, and what they are charged, less refunds. */
struct charged {
    int64_t runs, amount;
};

/* Returns the sum over the payer's stored runs that started within the span. It reads each of those runs. */
struct charged books_charged_within(books_t *books, const char *payer, struct span started);

/* Returns the ledger's deposits as an array of struct grant, for funding_allot(). The caller frees it. */
GArray *books_grants(const struct ledger *ledger);

/* Returns an array of struct demand: each period's withdrawals, and then its charges. The caller frees it. */
GArray *books_demands(const struct ledger *ledger);

/* Returns true if a run that starts at the instant draws on the deposit. */
static inline bool deposit_is_valid(const struct account *deposit, int64_t instant)
{
    return deposit->since <= instant && instant < deposit->until;
}

/*
 * Returns who pays for a run of the project that starts at the instant: the project itself or its nearest
 * ancestor that had had a deposit by then. Returns NULL if there is none, and then its funds are not limited.
 */
const char *books_payer(books_t *books, const char *project, int64_t instant);

/* Returns true if the project paid for runs that start at the instant only because of a deposit that is void.
 */
bool books_paid_by_mistake(books_t *books, const char *payer, int64_t instant);

/* Returns the deposit that makes the project post-paid, or NULL. It may have ended, or not have begun. */
struct account *books_postpaid_terms(books_t *books, const char *project);

/* Returns true if the payer is post-paid with no credit limit, so that what it has available means nothing.
 */
bool books_has_no_limit(books_t *books, const char *payer);

/* How a payer stands now. */
struct funds {
    int64_t deposited; /* an instalment of a recurring deposit counts only once it has begun */
    int64_t spent;
    int64_t invoiced;  /* what it has been billed for closed months, if it is post-paid */
    int64_t held;      /* what is set aside for jobs that have not ended */
    int64_t balance;   /* what the valid deposits have left, less the holds and what no deposit has covered */
    int64_t available; /* the balance and the credit limits */
    int64_t first_since; /* when its first deposit began; INT64_MAX if it has none */
};

/* Settles the payer's accounts, and returns how it stands. */
struct funds books_funds(books_t *books, const char *payer);

/* Returns the sum that a hash table has for the key, and starts one at 0 if need be. The table frees it. */
int64_t *sum_for(GHashTable *sums, const void *key);
