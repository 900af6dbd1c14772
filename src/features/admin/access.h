/* Tokens, sign-in links and browsers' sessions, and the operation that says who the caller is taken for. */
#pragma once

#include "store/tokens.h"

/* Where the server listens, and so where links point, unless the config says otherwise. */
#define DEFAULT_LISTEN "127.0.0.1:8470"

/* How long a browser stays signed in. */
#define SESSION_SECONDS (7 * DAY)

/*
 * Uses up the secret of a sign-in link, in a transaction of its own, and returns the secret of a new session,
 * which the caller frees. Returns NULL if the link is no good, and sets the error only if the store failed.
 */
char *access_open_session(store_t *store, const char *link, GError **error);
