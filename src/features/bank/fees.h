/* Fees: what a project is charged for something other than a run, such as storage. */
#pragma once

#include "features/bank/books.h"
#include "store/actions.h"

/* Gives the fee back by an entry of the same date, in the name of the books' user. */
void fee_void(books_t *books, const struct action *fee, const char *note);
