/* What should be settled before months are closed, since it would miss their invoices. */
#pragma once

#include "api/operation.h"
#include "store/closings.h"

/* Gives the table the columns of `bank close`. */
void loose_ends_add_columns(table_t *result);

/* Adds a row for each loose end of these months, an array of struct closing that is not empty. */
void loose_ends_add_rows(const struct request *request, const GArray *months, table_t *result);
