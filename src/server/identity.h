/* Who is asking: by a token, MUNGE, the site's proxy, a session, or the kernel's word on a Unix socket. */
#pragma once

#include "server/exchange.h"

/* Fails with ERROR_FORBIDDEN if nobody is proved. A proof that is offered and bad is never passed over. */
bool identify(const struct site *site, store_t *store, const struct question *question, struct caller *caller,
              GError **error);

/* A browser sends such a proof by itself, also when another site has made it ask. */
bool is_proved_by_browser(const struct caller *caller);
