/* The result of `share simulate` as a web page. */
#pragma once

#include "base/table.h"

/* Returns the page for a table that was asked for with the parameter "history". The caller frees it. */
char *simulation_page(const table_t *table);
