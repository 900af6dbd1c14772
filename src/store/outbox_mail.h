/* What `notify` does with the outbox. Texts last until the transaction ends. The caller frees each array. */
#pragma once

#include "store/outbox.h"

struct stored_notice {
    int64_t id;
    struct notice_name name;
    const char *text;
    struct notice_status status;
    const char *mail;  /* the mail that it is a part of; NULL until the first try */
    int64_t tried;     /* when sendmail was last started for it, or UNKNOWN */
    const char *error; /* of that try; NULL if it succeeded, or has not been seen to end */
    int64_t timeouts;  /* how many tries in a row have been killed for taking too long */
};

static inline struct stored_notice *stored_notice_at(const GArray *notices, size_t index)
{
    return &g_array_index(notices, struct stored_notice, index);
}

/* Returns the notices that wait, by kind, recipient and mail. Those that are in no mail yet come last. */
GArray *outbox_waiting(store_t *store);

/* Returns the notices that were queued from `since` on, or still wait: the user's, or with NULL all. */
GArray *outbox_recent(store_t *store, const char *user, int64_t since);

/* Returns a notice's facts, by name. The caller frees the table. */
GHashTable *outbox_facts(store_t *store, int64_t notice);

/* Returns how many mails of the kind the recipient has been sent after that instant. */
int64_t outbox_count_mails(store_t *store, const struct notice_name *name, int64_t after);

/* Gives a notice that waits one of the states in which it is never sent. */
void outbox_drop(store_t *store, int64_t notice, enum notice_state state);

/* Drops the notices whose time has passed, and forgets those that were settled and queued before `oldest`. */
void outbox_tidy(store_t *store, int64_t now, int64_t oldest);

/*
 * Makes the notice wait with no facts, if it waits or is outdated, and returns its id. Otherwise it returns
 * UNKNOWN.
 */
int64_t outbox_reopen(store_t *store, const struct notice_name *name);

/*
 * Notes that sendmail is about to get the notice in this mail. Returns false if the notice has changed since
 * it was read, as when another process has taken it.
 */
bool outbox_claim(store_t *store, const struct stored_notice *notice, const char *mail, int64_t now);

/*
 * Notes in a transaction of its own that sendmail has taken these notices, or with a `failure` that it has
 * not. Nothing interrupts that, since the mail would be sent again.
 */
bool outbox_note_try(store_t *store, const GArray *notices, const char *failure, bool has_timed_out,
                     int64_t now, GError **error);

/* Returns true if the user has turned the kind off. */
bool outbox_is_unwanted(store_t *store, const char *user, enum notice_kind kind);

/* Turns a kind off for the user, or on again. */
void outbox_set_unwanted(store_t *store, const char *user, enum notice_kind kind, bool is_unwanted);
