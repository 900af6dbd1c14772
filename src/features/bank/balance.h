/* Says what projects have left. Operations that change a project's funds answer with the same rows. */
#pragma once

#include "features/bank/books.h"

/* Gives the table the columns of `balance`. */
void balance_add_columns(table_t *result);

/* Adds the project's row. The caller has checked that it may be shown. */
void balance_add_row(const struct request *request, books_t *books, const char *project, table_t *result);
