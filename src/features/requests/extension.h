/* More time: which deposits a request would make last longer, and doing that. */
#pragma once

#include "features/bank/books.h"
#include "store/credit_requests.h"

/*
 * Returns the deposits (struct account) that these terms of the request would extend. The caller frees the
 * array. If there are none, it returns NULL and fails with ERROR_REFUSED.
 */
GPtrArray *extension_find(books_t *books, const struct credit_request *asked,
                          const struct request_terms *terms, GError **error);

/* Returns the credits that would come back or not lapse if those lasted until then; UNKNOWN if that is past.
 */
int64_t extension_credits(books_t *books, const GPtrArray *deposits, int64_t until);

/* Makes them last until then. Where some have lapsed and runs have started since, that takes --recharge. */
MUST_CHECK bool extension_make(const struct request *request, books_t *books, const GPtrArray *deposits,
                               int64_t until, table_t *result, GError **error);
