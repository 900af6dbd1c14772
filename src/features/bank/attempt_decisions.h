/* Adds a decision to those of an attempt, and makes its charge and the journal follow. */
#pragma once

#include "features/bank/job_lookup.h"
#include "store/actions.h"
#include "store/decisions.h"

/* Adds a decision about the part, which is then that project's. The part's charge is brought up to date. */
void attempt_part_decide(books_t *books, struct attempt_part *part, const struct decision *decision,
                         const char *project);

/* Refunds the parts in order, each as far as its charge goes, until the amount is used up. */
void attempt_refund(books_t *books, const attempt_t *attempt, int64_t amount, const struct action *action);
