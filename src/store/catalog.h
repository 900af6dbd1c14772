/* For src/store/ alone: the tables that the migrations make, so that no second list of them is kept. */
#pragma once

#include "db/deferred.h"

struct catalog_table {
    struct bulk bulk;
    const char *all_rows, *rows_in_order, *any_row; /* queries */
};

/* An array of those, which lasts for ever; NULL on failure. For one thread only. */
const GArray *catalog_tables(GError **error);
