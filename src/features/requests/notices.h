/* The notice `request`, which is queued in the transaction that stores its cause. */
#pragma once

#include "features/bank/books.h"
#include "store/credit_requests.h"

/* Tells the administrators of a new request. */
void request_tell_of_asking(const struct request *request, books_t *books,
                            const struct credit_request *asked);

/* Tells the leads of an approval or a refusal. The administrators need no longer hear of the request. */
void request_tell_of_outcome(const struct request *request, const struct credit_request *decided);
