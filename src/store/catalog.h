/* The tables that the schema makes, for `db copy`, so that no second list of them is kept. */
#pragma once

#include "db/engine.h"

struct catalog_table {
    struct bulk bulk;
    int width;
    enum sql_type types[SQL_MAX_COLUMNS];
    const char *all_rows, *rows_in_order, *any_row; /* queries */
};

/* Returns an array of struct catalog_table that lasts for ever, or NULL on failure. Only one thread may ask.
 */
const GArray *catalog_tables(GError **error);
