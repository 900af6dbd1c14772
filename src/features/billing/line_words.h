/* What an invoice's lines are called, and their quantities and prices, for its table and its page alike. */
#pragma once

#include "base/table.h"
#include "model/invoice.h"

/* Returns usage, fee, refund, adjustment or balance. */
const char *line_kind_name(const struct invoice_line *line);

/* Returns the resource of a line of usage, and else the name of its kind. */
const char *line_resource(const struct invoice_line *line);

/* Returns the line in words. The caller frees it. */
char *line_description(const struct closing *month, const struct invoice *invoice,
                       const struct invoice_line *line);

/* Returns the resource-hours, or for a fee 1. Other lines have none. */
struct value line_quantity(const struct invoice_line *line);

/* Returns the money that one of those costs. */
struct value line_price(const struct closing *month, const struct invoice_line *line);
