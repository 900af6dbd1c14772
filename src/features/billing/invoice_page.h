/* One invoice as a web page that prints well. It has no script, and asks nothing of any other place. */
#pragma once

#include "model/invoice.h"

/* Returns the page, which the caller frees. It follows from the two arguments alone. */
char *invoice_page(const struct closing *month, const struct invoice *invoice);
