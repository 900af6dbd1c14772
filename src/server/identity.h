/* Who is asking: by a token, MUNGE, the site's proxy, a session, or the kernel's word on a Unix socket. */
#pragma once

#include "server/exchange.h"

/*
 * Fills in who is asking, with texts that last for good. Fails with ERROR_FORBIDDEN if nobody is proved. A
 * proof that is offered and is bad is never passed over for another.
 */
bool identify(const struct site *site, store_t *store, const struct question *question, struct caller *caller,
              GError **error) MUST_CHECK;

/* Returns true for a proof that a browser sends by itself, even when another site has made it ask. */
bool is_proved_by_browser(const struct caller *caller);
