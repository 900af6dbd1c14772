#include "api/request.h"

struct request local_request(store_t *store, const params_t *params, const config_t *config)
{
    const struct caller caller = { .user = g_get_user_name(), .is_administrator = true };

    return (struct request){ .store = store, .caller = caller, .params = params, .config = config };
}

const char *cluster_of_request(const struct request *request)
{
    const char *choices[] = { request->caller.cluster, params_text(request->params, "cluster"),
                              params_text(request->params, "own-cluster"),
                              config_get(request->config, "corehour", "cluster") };

    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (choices[i])
            return choices[i];
    return "default";
}
