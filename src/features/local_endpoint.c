#include "features/local_endpoint.h"

#include "features/operations.h"

static bool run_here(const char *operation, const params_t *params, table_t *result, void *data,
                     GError **error)
{
    const struct local_store *local = data;
    const struct request request = local_request(local->store, params, local->config);

    return operation_call(operation_named(operation), &request, result, error);
}

struct endpoint local_endpoint(struct local_store *local)
{
    return (struct endpoint){ .ask = run_here, .data = local };
}
