/* Decides which hold or provisional charge belongs to a run that the scheduler has recorded. */
#pragma once

#include "bank/books.h"
#include "store/claims.h"

/* Finds the claim that is already this run's, else the one whose start is nearest. False if there is none. */
bool claim_of_run(books_t *books, int64_t id, const struct run *run, struct claim *found);
