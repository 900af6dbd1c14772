/* What asking and deciding have in common: the terms, and the note that goes with them. */
#pragma once

#include "features/bank/books.h"
#include "store/credit_requests.h"

/* Terms that state nothing. */
#define NO_TERMS ((struct request_terms){ UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN })

/* Returns the terms with whatever the parameters give in their place. */
struct request_terms terms_changed_by(struct request_terms terms, const params_t *params);

/* Fails with ERROR_USAGE unless the terms could be granted now. */
MUST_CHECK bool terms_check(const struct request_terms *terms, int64_t now, GError **error);

/* Returns true if one command, given twice, can have stated both. */
bool terms_agree(const struct request_terms *a, const struct request_terms *b);

/* Returns them in words, such as "500.00 credits until 2028-01-01". The caller frees it. */
char *terms_text(const struct request *request, const struct request_terms *terms);

/* Returns who has paid for the project so far, if a deposit would put an end to that; else NULL. */
const char *payer_to_be_replaced(books_t *books, const char *project);

/* Fails with ERROR_USAGE if --note is too long for a table or a mail. */
MUST_CHECK bool note_check(const params_t *params, GError **error);
