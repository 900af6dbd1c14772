/*
 * What administrators have done that `bank void` can take back. The entries that follow from an action carry
 * its id, so a refund of a thousand runs is taken back as one.
 */
#pragma once

#include "base/quantity.h"
#include "db/database.h"
#include "model/run.h"

/* Stores hold these numbers. */
enum action_kind {
    ACTION_DEPOSIT,
    ACTION_POSTPAID,
    ACTION_FEE,
    ACTION_REFUND,
    ACTION_SERIES, /* a recurring deposit, each of whose instalments is an ACTION_DEPOSIT too */
    ACTION_KINDS,
};

/* Its texts last until the transaction ends. */
struct action {
    int64_t id;
    enum action_kind kind;
    const char *key;     /* the request's --id, if it had one */
    int64_t time;        /* when it takes effect */
    const char *project; /* a refund has none, since its runs may be of many and may move */
    const char *payer;   /* whose funds paid a fee */
    int64_t amount;      /* as it was made */
    const char *note;
    bool is_void;
};

/* Stores a new action, and returns its id. */
int64_t actions_add(store_t *store, const struct action *action);

/* Fills in the action with this id. Returns false if there is none. */
bool actions_get(store_t *store, int64_t id, struct action *action);

/* Returns the id of the action that was made with this --id, or UNKNOWN. */
int64_t actions_find(store_t *store, const char *key);

/* Marks the action as taken back. */
void actions_void(store_t *store, int64_t id);

/* Returns the sum of the fees that stand against the payer's funds and are dated within the span. */
int64_t actions_fees_paid_by(store_t *store, const char *payer, struct span span);

/* Returns an array of struct action: every fee that stands. The caller frees it. */
GArray *actions_fees(store_t *store);
