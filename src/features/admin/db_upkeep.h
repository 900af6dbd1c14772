/* `db check` and `db rebuild`. */
#pragma once

#include "api/operation.h"

bool db_check(const struct request *request, table_t *result, GError **error);
bool db_rebuild(const struct request *request, table_t *result, GError **error);
