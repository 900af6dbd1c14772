/* The table in which every operation here shows requests. */
#pragma once

#include "features/bank/books.h"
#include "store/credit_requests.h"

/* The name of each state, ending with NULL. */
extern const char *const request_state_names[REQUEST_STATES + 1];

void request_add_columns(table_t *result);
void request_add_row(books_t *books, const struct credit_request *shown, table_t *result);
