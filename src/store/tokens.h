/* Secrets that prove who is asking. Only their hashes are kept. Texts last until the transaction ends. */
#pragma once

#include "base/calendar.h"
#include "db/database.h"

/* Stores hold these numbers. */
enum token_kind {
    TOKEN_USER,
    TOKEN_CLUSTER,
    TOKEN_METRICS,
    TOKEN_LINK, /* good for nothing but one exchange for a session */
    TOKEN_SESSION,
    TOKEN_AUDITOR, /* reads everything and changes nothing; it is no user's */
    TOKEN_KINDS,
};

struct token {
    int64_t id;
    enum token_kind kind;
    const char *name; /* of its user or cluster; else of its kind */
    const char *label;
    int64_t made_at, expires;
    int64_t parent; /* the token that it was made with, and is revoked with; 0 if there is none */
};

/*
 * Stores a new token and returns its secret, which the caller frees. It sets the token's id, and makes it
 * expire no later than its parent. It also clears away the tokens that have expired.
 */
char *tokens_add(store_t *store, struct token *token);

/* Does the same for a secret that was made elsewhere, and of which only the hash has come here. */
void tokens_add_hash(store_t *store, struct token *token, const char *hash);

/* Returns a random secret, which the caller frees, or NULL with the error. */
char *tokens_new_secret(GError **error);

/* Returns the hash by which the store knows a secret. The caller frees it. */
char *tokens_hash(const char *secret);

/* Fills in the token that has this secret. Returns false if that is unknown, revoked or expired. */
bool tokens_find(store_t *store, const char *secret, int64_t now, struct token *token);

/* Returns an array of each struct token that has not expired, which the caller frees. */
GArray *tokens_read(store_t *store, int64_t now);

/* Removes a token, and all that were made with it. */
void tokens_revoke(store_t *store, int64_t id);
