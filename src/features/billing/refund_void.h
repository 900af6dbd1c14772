/* Takes back a refund, from wherever its runs are by now. */
#pragma once

#include "features/bank/books.h"
#include "store/actions.h"

/*
 * Makes each run that the action refunded cost what it would without that refund. Returns how much more they
 * are now charged, which is less than the action's amount if their charges have fallen or were taken back.
 */
int64_t refund_void(books_t *books, const struct action *action, const char *note);
