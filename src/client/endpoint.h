/* Where operations are run: on the site's server, or in this process (features/local_endpoint.h). */
#pragma once

#include "api/operation.h"

struct endpoint {
    /* Runs the operation of this name, and fills `result` with its answer. */
    bool (*ask)(const char *operation, const params_t *params, table_t *result, void *data, GError **error);
    void *data;
};
