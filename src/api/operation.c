#include "api/operation.h"

#include "api/naming.h"
#include "api/rerun.h"
#include "store/cluster_names.h"

#include <time.h>

const char *const permission_names[PERMISSIONS] = {
    [FOR_ANY_IDENTITY] = "anyone known",
    [FOR_USERS] = "users",
    [FOR_SUBMITTERS] = "users and clusters",
    [FOR_MANAGERS] = "managers",
    [FOR_SCHEDULERS] = "schedulers and clusters",
    [FOR_CLUSTERS] = "clusters",
    [FOR_MONITORS] = "monitors",
    [FOR_ADMINISTRATORS] = "administrators",
};

struct caller local_administrator(void)
{
    return (struct caller){ .user = g_get_user_name(), .is_administrator = true };
}

struct request local_request(store_t *store, const params_t *params, const config_t *config)
{
    return (struct request){
        .store = store, .caller = local_administrator(), .params = params, .config = config
    };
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

bool operation_check(const struct operation *operation, params_t *params, GError **error)
{
    int64_t now = time(NULL);

    for (size_t i = 0; i < MAX_PARAMETER_LISTS; i++)
        if (!params_check(params, operation->parameters[i], now, error))
            return false;
    return true;
}

static bool is_allowed(enum permission permission, const struct caller *caller)
{
    if (caller->is_administrator || permission == FOR_ANY_IDENTITY)
        return permission != FOR_NOBODY;
    if (caller->is_monitor)
        return permission == FOR_MONITORS;
    if (caller->cluster)
        return permission == FOR_SUBMITTERS || permission == FOR_SCHEDULERS || permission == FOR_CLUSTERS;
    return permission == FOR_USERS || permission == FOR_SUBMITTERS || permission == FOR_MANAGERS ||
           (permission == FOR_SCHEDULERS && caller->is_scheduler);
}

static bool check_permission(const struct operation *operation, const struct request *request, GError **error)
{
    const struct caller *caller = &request->caller;

    if (!is_allowed(operation->permission, caller) && (caller->cluster || caller->is_monitor))
        return fail(error, ERROR_FORBIDDEN, "this token is only for %s",
                    caller->cluster ? "a cluster's own work" : "/metrics");
    if (!is_allowed(operation->permission, caller))
        return fail(error, ERROR_FORBIDDEN, "that is only for %s%s", permission_names[operation->permission],
                    operation->permission == FOR_ADMINISTRATORS ? "" : ", and for administrators");
    return true;
}

/* Within a transaction, gives the request the stored names. The caller frees the parameters. */
static params_t *resolve_names(const struct operation *operation, struct request *request, GError **error)
{
    const char *own = request->caller.cluster, *named = params_get(request->params, "cluster");

    if (own && named && !cluster_names_agree(request->store, own, named)) {
        g_set_error(error, COREHOUR_ERROR, ERROR_FORBIDDEN,
                    "this token is for the cluster \"%s\" alone, not \"%s\"; sync takes --as-cluster", own,
                    named);
        return NULL;
    }
    params_t *params = naming_resolve(operation, request);
    request->params = params;
    request->caller.cluster = cluster_names_resolve(request->store, own);
    return params;
}

static bool try_once(const struct operation *operation, const struct request *asked, const rerun_t *rerun,
                     GError **error)
{
    struct request resolved = *asked, *request = &resolved;
    g_autoptr(GError) failure = NULL;

    const bool only_reads = operation->transaction == READS || operation->transaction == WRITES_IN_BATCHES;
    store_begin(request->store, only_reads ? BEGIN_READ : BEGIN_WRITE);
    g_autoptr(params_t) params = resolve_names(operation, request, &failure);
    if (params && operation->transaction == WRITES_IN_BATCHES)
        return store_commit(request->store, error) && operation->run(request, rerun->table, error);
    if (params && operation->run(request, rerun->table, &failure)) {
        rerun_check(rerun);
        return store_commit(request->store, error);
    }
    if (operation->transaction == WRITES_IF_REFUSED && error_is(failure, ERROR_REFUSED) &&
        !store_commit(request->store, error))
        return false;
    /* With a sound store, the request names what is not there or cannot be. */
    if (failure && error_is(failure, ERROR_FAILED))
        failure->code = ERROR_INPUT;
    /* If the store failed, that is the cause of whatever the operation then found. */
    if (store_check(request->store, error))
        g_propagate_error(error, g_steal_pointer(&failure));
    store_rollback(request->store);
    return false;
}

bool operation_call(const struct operation *operation, const struct request *request, table_t *result,
                    GError **error)
{
    g_autoptr(params_t) params = params_copy(request->params);
    struct request checked = *request;
    rerun_t rerun;
    bool is_done;

    if (!check_permission(operation, request, error) || !operation_check(operation, params, error))
        return false;
    checked.params = params;
    rerun_begin(&rerun, request->store, result);
    do
        is_done = try_once(operation, &checked, &rerun, error);
    while (rerun_is_due(&rerun, error));
    rerun_end(&rerun);
    return is_done;
}
