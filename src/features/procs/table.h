/* The table of sums that `procs` gives without --list. totals.c sums, and render/summary.c ranks. */
#pragma once

#include "api/operation.h"

/* Sums the request's processes into an empty table. Returns false if a parameter is wrong or the store fails.
 */
MUST_CHECK bool proc_table_fill(const struct request *request, table_t *result, GError **error);

/* Returns true if the parameters ask about the processes' jobs, in a filter, a key or a field. */
bool proc_table_needs_jobs(const params_t *params);

/* Returns true if the table has a dimension or a measure with this name. */
bool proc_table_has_field(const char *name);

/* Adds a row of name and meaning for each field, for --help-fields. */
void proc_table_describe_fields(table_t *description);
