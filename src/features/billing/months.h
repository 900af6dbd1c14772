/* The site's months: reading their names, and finding those that are still to be closed. */
#pragma once

#include "api/operation.h"
#include "store/closings.h"

/* The inside of the declaration of the operand that names a month. */
#define MONTH_OPERAND                                                                                        \
    "month", "MONTH", "as 2026-11, or last for the one before this", .is_operand = true, .is_required = true

/*
 * Reads the parameter "month" into an open month with the config's present settings. Fails with ERROR_USAGE
 * if it names none, or one that has not begun.
 */
MUST_CHECK bool month_take(const struct request *request, struct closing *month, GError **error);

/*
 * Returns an array of struct closing: each month up to `last` that is not final, in order. Those whose
 * closing has begun have their stored settings. The caller frees it. Its texts last until the transaction
 * ends.
 */
GArray *months_not_final(const struct request *request, const struct closing *last);

/* Fills in a month that is final, and returns false if it is not. It may lie before the first entry. */
bool month_find_final(store_t *store, struct closing *month);

/* Returns the first and the last day of a month, as days since 1970. */
int64_t month_first_day(const struct closing *month);
int64_t month_last_day(const struct closing *month);
