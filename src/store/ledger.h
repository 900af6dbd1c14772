/* Accounts, the journal of moves between them, and rates. Texts last until the transaction ends. */
#pragma once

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
    ENTRY_KINDS,
};

struct account {
    int64_t id;
    const char *project;
    enum account_kind kind;
    int64_t balance;
    /* Of a deposit. */
    int64_t since, until, credit_limit;
    int64_t amount; /* put in, less what was withdrawn or transferred */
    int64_t lapsed;
    /* Not stored. */
    bool is_changed;
};

/* Each moves an amount above zero from one account to another. */
struct entry {
    int64_t id, time, made_at;
    enum entry_kind kind;
    int64_t source, target, amount;
    int64_t previous; /* the same run's entry before this one; 0 if none */
    const char *who, *note;
    const char *cluster, *job, *user;
};

/* Appends copies to free, the soonest to end first. NULL gives every project's. */
void ledger_read_accounts(store_t *store, const char *project, GPtrArray *accounts);
const char *ledger_project_of(store_t *store, int64_t account);

/* Gives a new account its id. */
void ledger_save_account(store_t *store, struct account *account);

/* Returns its id. */
int64_t ledger_add_entry(store_t *store, const struct entry *entry);

/* Only the numbers. False if there is none. */
bool ledger_get_entry(store_t *store, int64_t id, struct entry *entry);

/* The entry is lent for the call. `spender` is the project whose run it is about, if any. */
typedef void (*entry_visit_fn)(const struct entry *entry, const char *spender, void *data);

/* Those that touch the project's accounts from `since` on, by time. With NULL, the whole journal, by id. */
void ledger_read_entries(store_t *store, const char *project, int64_t since, entry_visit_fn visit,
                         void *data);

/* How many projects lie below one, and what their runs have been charged, less refunds. */
struct spent_below {
    int64_t projects, amount;
};

/* For all time, from the accounts. */
struct spent_below ledger_spent_below(store_t *store, const char *project);

/* Hears what the runs of one project were charged, less refunds. */
typedef void (*spent_visit_fn)(const char *project, int64_t amount, void *data);

/* For each project below this one that has entries in the period, in order of name. */
void ledger_read_spent_below(store_t *store, const char *project, struct span period, spent_visit_fn visit,
                             void *data);

/* What was drawn from a project's funds on each UTC day, which gives its pace. */
void ledger_add_spending(store_t *store, const char *payer, int64_t day, int64_t amount);
int64_t ledger_spending_since(store_t *store, const char *payer, int64_t day);

/* The request that a key was first used for; NULL if it is new, and then it is kept. */
const char *ledger_use_key(store_t *store, const char *key, const char *request);

/* False if there are no accounts, rates, claims or limits, so that runs need no billing. */
bool ledger_is_in_use(store_t *store);
