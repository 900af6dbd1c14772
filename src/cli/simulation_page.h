/* The result of `share simulate` as a web page. */
#pragma once

#include "base/table.h"

#define SIMULATION_FIELDS                                                                                    \
    "policy,name,owned,delivered,lockout_hours,wait_hours,max_wait_hours,jobs,utilisation"

/* The table must have its histories. */
char *simulation_page(const table_t *table);
