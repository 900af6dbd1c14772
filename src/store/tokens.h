/* Secrets that prove who is asking. Only their hashes are kept. Texts last until the transaction ends. */
#pragma once

#include "base/calendar.h"
#include "store/store.h"

/* Stores hold these numbers. */
enum token_kind {
    TOKEN_USER,
    TOKEN_CLUSTER,
    TOKEN_METRICS,
    TOKEN_LINK, /* good for nothing but one exchange for a session */
    TOKEN_SESSION,
    TOKEN_KINDS,
};

struct token {
    int64_t id;
    enum token_kind kind;
    const char *name, *label; /* the name of its user or cluster */
    int64_t made_at, expires;
    int64_t parent; /* the token that it was made with, and is revoked with; 0 if none */
};

/* Sets its id and returns its secret. It also clears away those that have expired. */
char *tokens_add(store_t *store, struct token *token);

/* False if it is unknown, revoked or expired. */
bool tokens_find(store_t *store, const char *secret, int64_t now, struct token *token);

/* An array of struct token: those that have not expired. */
GArray *tokens_read(store_t *store, int64_t now);

void tokens_revoke(store_t *store, int64_t id);
