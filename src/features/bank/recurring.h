/*
 * A recurring deposit is a series of ordinary deposits, its instalments. All are entered at once, each dated
 * at its start. So no timer can miss one or make one twice, and the forecast of `balance` knows them.
 */
#pragma once

#include "features/bank/books.h"

/* --every and --carry-over. */
extern const struct parameter recurring_parameters[];

/* Enters the instalments that --every asks for between the times of `terms`, each with its amount. */
MUST_CHECK bool recurring_enter(const struct request *request, books_t *books, const char *project,
                                struct account terms, table_t *result, GError **error);
