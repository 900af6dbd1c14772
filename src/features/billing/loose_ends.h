/* What should be settled before months are closed, since it would miss their invoices. */
#pragma once

#include "features/billing/drafts.h"

/* Gives the table the columns of `bank close`. */
void loose_ends_add_columns(table_t *result);

/* Adds a row for each payer that owes something at the end of the month, and is not billed for it. */
void loose_ends_add_overdrafts(const struct draft *draft, table_t *result);

/* Adds a row for each loose end of these months, an array of struct closing that is not empty. */
void loose_ends_add_rows(const struct request *request, const GArray *months, table_t *result);
