/* The table of `share`, for other operations that show its figures. */
#pragma once

#include "api/operation.h"

/* Runs the operation "share" within the caller's transaction, and with no check of its parameters. */
bool share_table(const struct request *request, table_t *result, GError **error);
