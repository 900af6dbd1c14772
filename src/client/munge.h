/* MUNGE credentials that are good for one request alone. libmunge is opened when it is first needed. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* What a credential is bound to. `route` is such as "report" or "metrics". */
char *munge_digest(const char *method, const char *route, const char *query, const char *body);

/* `socket` is munged's, or NULL for the usual one. */
char *munge_sign(const char *socket, const char *digest, GError **error);
bool munge_verify(const char *socket, const char *credential, const char *digest, uid_t *uid, GError **error);
