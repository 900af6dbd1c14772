/* The table of `procs --list`: single processes, the last to end first. */
#pragma once

#include "api/operation.h"

/* Lists the request's processes in an empty table. Returns false if a parameter or the store fails. */
MUST_CHECK bool proc_listing_fill(const struct request *request, table_t *result, GError **error);

/* Returns true if the listing has a field with this name. */
bool proc_listing_has_field(const char *name);

/* Adds a row of name and meaning for each field that is not a dimension, for --help-fields. */
void proc_listing_describe_fields(table_t *description);
