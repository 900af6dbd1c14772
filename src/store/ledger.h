/* Accounts, and the journal of moves between them. Texts last until the transaction ends. */
#pragma once

#include "model/charge_parts.h"
#include "model/run.h"
#include "store/rates.h"

/* Stores hold the numbers of these two lists. */
enum account_kind {
    ACCOUNT_OUTSIDE, /* where deposits come from, and withdrawn or lapsed credits go */
    ACCOUNT_DEBT,    /* pays each charge, and is left below zero by what no deposit covers */
    ACCOUNT_SPENT,
    ACCOUNT_DEPOSIT,
};

enum entry_kind {
    ENTRY_DEPOSIT,
    ENTRY_WITHDRAWAL,
    ENTRY_TRANSFER,
    ENTRY_CHARGE,
    ENTRY_CORRECTION,
    ENTRY_REFUND,
    ENTRY_REASSIGNMENT,
    ENTRY_LAPSE,
    ENTRY_REPAYMENT, /* between a deposit and the debt */
    ENTRY_FEE,
    ENTRY_VOID,     /* takes back a deposit, a fee or a refund */
    ENTRY_INVOICED, /* pays what a post-paid project was billed for a closed month */
    ENTRY_KINDS,
};

/* What an account of the kind ACCOUNT_DEPOSIT stands for. Stores hold these numbers too. */
enum deposit_form {
    DEPOSIT_PREPAID,
    DEPOSIT_POSTPAID, /* it has no credits, only a credit limit */
    DEPOSIT_INVOICED, /* one month's bill of a post-paid project */
    DEPOSIT_VOID,     /* it was a mistake, and makes nobody a payer */
    DEPOSIT_FORMS,
};

struct account {
    int64_t id; /* 0 until it is saved */
    const char *project;
    enum account_kind kind;
    int64_t balance;
    /* Only a deposit has these. */
    int64_t since, until, credit_limit;
    int64_t amount; /* put in, less what was withdrawn or transferred */
    int64_t lapsed;
    enum deposit_form form;
    int64_t entered; /* when statements first show it: `since`, unless that month was closed */
    int64_t action;  /* the id of the action that made it; 0 for a transfer or a bill */
    int64_t series;  /* the id of the recurring deposit of which it is an instalment; else 0 */
    /* This is for the caller, and is not stored. */
    bool is_changed;
};

/* Each moves an amount from one account to another. That is zero only where just the parts have changed. */
struct entry {
    int64_t id;
    int64_t time;     /* when it takes effect */
    int64_t for_time; /* when it would have, had that month not been closed; else UNKNOWN */
    int64_t made_at;
    enum entry_kind kind;
    int64_t source, target, amount;
    int64_t previous; /* the same run's entry before this one; 0 if there is none */
    int64_t action;   /* the id of the deposit, fee or refund that it follows from; 0 if there is none */
    const char *who, *note;
    const char *cluster, *job, *user;
    struct bytes parts; /* packed, and adding up to `amount`; read them with entry_add_parts() */
};

/* In src/store/, the condition of the index of the entries that are dated more than a day ahead. */
#define ENTRY_IS_AHEAD "time > made_at + 86400"

/* Returns the time that the entry is for, whichever month it stands in. */
static inline int64_t entry_true_time(const struct entry *entry)
{
    return is_known(entry->for_time) ? entry->for_time : entry->time;
}

/*
 * Adds the parts of an entry about a run, or with a sign of -1 takes them away. A refund is one part of its
 * own kind, and any other entry that has none is one unitemised part. Returns false if they are damaged.
 */
bool entry_add_parts(const struct entry *entry, charge_parts_t *parts, int sign);

/* Appends the project's accounts, or with NULL all, the soonest to end first. Free each with g_free(). */
void ledger_read_accounts(store_t *store, const char *project, GPtrArray *accounts);

/* Returns the name of the project that an account belongs to, or NULL if there is no such account. */
const char *ledger_project_of(store_t *store, int64_t account);

/* Adds or replaces an account, and gives a new one its id. */
void ledger_save_account(store_t *store, struct account *account);

/* Appends an entry to the journal, and returns its id. */
int64_t ledger_add_entry(store_t *store, const struct entry *entry);

/* Fills in an entry's numbers and parts, but not its texts. Returns false if there is none. */
bool ledger_get_entry(store_t *store, int64_t id, struct entry *entry);

/* Hears of an entry, which is lent for the call. `spender` is the project whose run it is about, if any. */
typedef void (*entry_visit_fn)(const struct entry *entry, const char *spender, void *data);

/*
 * Visits the entries that touch the project's accounts from `since` on, by time, but no lapses or repayments.
 * With NULL it visits the whole journal, by id and with no spenders.
 */
void ledger_read_entries(store_t *store, const char *project, int64_t since, entry_visit_fn visit,
                         void *data);

/* Visits every project's entries in the period in any order, with no spenders, lapses or repayments. */
void ledger_read_period(store_t *store, struct span period, entry_visit_fn visit, void *data);

/* Returns the earliest time of any of those, or UNKNOWN. It reads the whole journal. */
int64_t ledger_first_time(store_t *store);

struct spent_below {
    int64_t projects, amount;
};

/* Returns how many projects lie below this one, and all that their runs have been charged, less refunds. */
struct spent_below ledger_spent_below(store_t *store, const char *project);

/* Hears what the runs of one project were charged, less refunds. */
typedef void (*spent_visit_fn)(const char *project, int64_t amount, void *data);

/*
 * Visits each project below this one that has entries in the period, in order of name. It goes by the names
 * and places in a closed month's tree, or with NULL by the present ones.
 */
void ledger_read_spent_below(store_t *store, const char *project, const char *tree, struct span period,
                             spent_visit_fn visit, void *data);

/* Adds to what was drawn from a project's funds on a UTC day. That gives the pace of its spending. */
void ledger_add_spending(store_t *store, const char *payer, int64_t day, int64_t amount);

/* Returns the sum of that from the day on, which is never below zero. */
int64_t ledger_spending_since(store_t *store, const char *payer, int64_t day);

/* Returns the request that a key was first used for. If the key is new, it keeps both and returns NULL. */
const char *ledger_use_key(store_t *store, const char *key, const char *request);

/* Returns false if there are no accounts, rates, pending charges or limits, so that runs need no billing. */
bool ledger_is_in_use(store_t *store);
