/* Turns an invoice's credits into money, so that every sum on it is exact to the cent. */
#pragma once

#include "model/invoice.h"

/*
 * Sets the cents of the lines, which add up to the rounded total, and those of the users, which add up to the
 * lines of runs. `dues` has for each line the int64_t credits that are due.
 */
void round_invoice(struct invoice *invoice, const GArray *dues, int64_t credit_value);
