#include "features/local_endpoint.h"

#include "api/operation.h"

static bool run_here(const char *operation, const params_t *params, table_t *result, void *data,
                     GError **error)
{
    const struct local_store *local = data;
    const struct request request = {
        .store = local->store,
        .caller = { .user = g_get_user_name(), .is_administrator = true },
        .params = params,
        .config = local->config,
    };

    return operation_call(operation_named(operation), &request, result, error);
}

struct remote local_endpoint(struct local_store *local)
{
    return (struct remote){ .ask = run_here, .data = local };
}
