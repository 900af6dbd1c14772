/* What a manager who is no administrator may do with `project add` and `project set`. */
#pragma once

#include "api/operation.h"

/* Fails with ERROR_FORBIDDEN unless the caller may make the project that the request describes. */
MUST_CHECK bool manager_may_add(const struct request *request, GError **error);

/* Fails with ERROR_FORBIDDEN unless the caller may make all the changes that the request asks for. */
MUST_CHECK bool manager_may_change(const struct request *request, GError **error);
