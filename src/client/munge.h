/* MUNGE credentials that are good for one request alone. libmunge is opened when it is first needed. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/*
 * Returns the hash of a request, to which its credential is bound. `route` is such as "report" or "metrics",
 * and `query` may be NULL. The caller frees it.
 */
char *munge_digest(const char *method, const char *route, const char *query, const char *body);

/*
 * Returns this user's credential for the request with that digest, which the caller frees, or NULL with
 * ERROR_FORBIDDEN. `socket` is munged's, or NULL for the usual one.
 */
char *munge_sign(const char *socket, const char *digest, GError **error);

/* Sets `uid` to the credential's maker. Fails with ERROR_FORBIDDEN if it is bad, or was made for another
 * digest. */
bool munge_verify(const char *socket, const char *credential, const char *digest, uid_t *uid,
                  GError **error) MUST_CHECK;
