/* Invoices as one table, which a finance system can import. */
#pragma once

#include "api/operation.h"
#include "model/invoice.h"

/*
 * Fills the result with the rows and fields that the parameters "by", "fields" and "attr" ask for. `invoices`
 * is an array of struct invoice. Fails with ERROR_USAGE for a field that does not exist.
 */
MUST_CHECK bool invoice_rows_fill(const struct request *request, const struct closing *month,
                                  const GPtrArray *invoices, table_t *result, GError **error);
