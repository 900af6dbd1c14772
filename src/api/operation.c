#include "api/operation.h"

#include "api/rerun.h"
#include "store/cluster_names.h"
#include "store/projects.h"

#include <string.h>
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

GPtrArray *operation_parameters(const struct operation *operation)
{
    GPtrArray *parameters = g_ptr_array_new();

    for (size_t i = 0; i < MAX_PARAMETER_LISTS; i++)
        for (const struct parameter *each = operation->parameters[i]; each && each->name; each++)
            g_ptr_array_add(parameters, (void *)each);
    return parameters;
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

static bool check_permission(enum permission permission, const struct caller *caller, GError **error)
{
    if (is_allowed(permission, caller))
        return true;
    if (caller->cluster)
        return fail(error, ERROR_FORBIDDEN, "this token is only for a cluster's own work");
    if (caller->is_monitor)
        return fail(error, ERROR_FORBIDDEN, "this token is only for /metrics");
    return fail(error, ERROR_FORBIDDEN, "that is only for %s%s", permission_names[permission],
                permission == FOR_ADMINISTRATORS ? "" : ", and for administrators");
}

static void resolve_project(store_t *store, params_t *params, const char *name)
{
    const struct project *project = projects_find(store, params_text(params, name));

    if (project)
        params_set(params, name, project->name);
}

/* Filters take several clusters. A list in which no name changes is left as it was written. */
static void resolve_cluster_list(store_t *store, params_t *params)
{
    g_auto(GStrv) names = params_list(params, "cluster");
    g_autoptr(GString) list = g_string_new(NULL);
    bool has_changed = false;

    for (char **name = names; *name; name++) {
        const char *known = cluster_names_resolve(store, *name);
        g_auto(GStrv) pieces = g_strsplit(known, ",", -1);
        g_autofree char *escaped = g_strjoinv("\\,", pieces);
        g_string_append_printf(list, "%s%s", name == names ? "" : ",", escaped);
        if (!g_str_equal(known, *name))
            has_changed = true;
    }
    if (has_changed)
        params_set(params, "cluster", list->str);
}

/* Also enrols a new cluster if the operation may store one. */
static void resolve_clusters(const struct operation *operation, const struct request *request,
                             params_t *params)
{
    store_t *store = request->store;
    const char *named = params_text(params, "cluster");
    const char *meant = cluster_of_request(request);
    bool is_for_a_cluster = operation->permission == FOR_SCHEDULERS || operation->permission == FOR_CLUSTERS;
    bool writes = operation->transaction == WRITES || operation->transaction == WRITES_IF_REFUSED;

    if (writes && (is_for_a_cluster || (named && request->caller.is_administrator)))
        cluster_names_enrol(store, meant);
    if (named && strchr(named, ',')) {
        resolve_cluster_list(store, params);
    } else if (named) {
        params_set(params, "cluster", cluster_names_resolve(store, named));
    } else {
        /* The cluster that the request falls back on may have been renamed too. */
        const char *present = cluster_names_resolve(store, meant);
        if (!g_str_equal(present, meant))
            params_set(params, "own-cluster", present);
    }
}

/* A cluster's token may name only its own cluster, by any of its names. */
static bool check_cluster(const struct request *request, GError **error)
{
    const char *own = request->caller.cluster;
    const char *named = params_get(request->params, "cluster");

    if (own && named && !cluster_names_agree(request->store, own, named))
        return fail(error, ERROR_FORBIDDEN,
                    "this token is for the cluster \"%s\" alone, not \"%s\"; sync takes --as-cluster", own,
                    named);
    return true;
}

/* Puts the stored name in place of each other spelling or former name. `params` are the request's own. */
static void resolve_names(const struct operation *operation, struct request *request, params_t *params)
{
    g_autoptr(GPtrArray) parameters = operation_parameters(operation);

    for (size_t i = 0; i < parameters->len; i++) {
        const struct parameter *parameter = parameters->pdata[i];
        if (parameter->type == PARAMETER_PROJECT)
            resolve_project(request->store, params, parameter->name);
    }
    if (!operation->keeps_cluster_names)
        resolve_clusters(operation, request, params);
    request->caller.cluster = cluster_names_resolve(request->store, request->caller.cluster);
}

static bool try_once(const struct operation *operation, const struct request *asked, const rerun_t *rerun,
                     GError **error)
{
    /* Each try resolves the names afresh, since they may have changed in between. */
    g_autoptr(params_t) params = params_copy(asked->params);
    g_autoptr(GError) failure = NULL;
    struct request request = *asked;
    store_t *store = request.store;
    bool writes = operation->transaction == WRITES || operation->transaction == WRITES_IF_REFUSED;

    request.params = params;
    store_begin(store, writes ? BEGIN_WRITE : BEGIN_READ);
    if (check_cluster(&request, &failure) && operation_check(operation, params, &failure)) {
        resolve_names(operation, &request, params);
        if (operation->transaction == WRITES_IN_BATCHES) {
            if (!store_commit(store, error))
                return false;
            return operation->run(&request, rerun->table, error);
        }
        if (operation->run(&request, rerun->table, &failure)) {
            rerun_check(rerun);
            return store_commit(store, error);
        }
    }
    bool keeps_changes = operation->transaction == WRITES_IF_REFUSED && error_is(failure, ERROR_REFUSED);
    if (keeps_changes && !store_commit(store, error))
        return false;
    /* If the store failed, that is the cause of whatever the operation then found. */
    if (store_check(store, error))
        g_propagate_error(error, g_steal_pointer(&failure));
    store_rollback(store);
    return false;
}

bool operation_call(const struct operation *operation, const struct request *request, table_t *result,
                    GError **error)
{
    rerun_t rerun;
    bool is_done;

    if (!check_permission(operation->permission, &request->caller, error))
        return false;
    rerun_begin(&rerun, request->store, result);
    do
        is_done = try_once(operation, request, &rerun, error);
    while (rerun_is_due(&rerun, error));
    rerun_end(&rerun);
    return is_done;
}
