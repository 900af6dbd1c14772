#include "api/operation.h"

#include "store/cluster_names.h"
#include "store/projects.h"
#include "store/renames.h"

#include <string.h>
#include <time.h>

#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/*
 * After a lost connection an operation fills its table again. Rows that have gone out cannot be taken back,
 * so a further try must begin with the very same rows, and only what follows them is passed on.
 */
typedef struct rerun {
    store_t *store;
    table_t *table;
    table_drain_fn drain; /* the table's own, with its data */
    void *drain_data;
    size_t columns, notes; /* how many the table had before the first try */
    size_t drains_sent;    /* how many lots of rows have gone out, over all tries */
    size_t drains_seen;    /* how many this try has made */
    uint64_t hash_sent;    /* of all cells that have gone out */
    uint64_t hash_seen;    /* of all cells that this try has drained */
} rerun_t;

const char *const permission_names[PERMISSIONS] = {
    [FOR_ANY_IDENTITY] = "anyone known",
    [FOR_USERS] = "users",
    [FOR_SUBMITTERS] = "users and clusters",
    [FOR_MANAGERS] = "managers",
    [FOR_SCHEDULERS] = "schedulers and clusters",
    [FOR_CLUSTERS] = "clusters",
    [FOR_MONITORS] = "monitors",
    [FOR_AUDITORS] = "auditors",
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

bool operation_is_for_auditors(const struct operation *operation)
{
    return operation->transaction == READS && operation->permission != FOR_NOBODY &&
           operation->permission != FOR_ADMINISTRATORS;
}

static bool is_allowed(const struct operation *operation, const struct caller *caller)
{
    enum permission permission = operation->permission;

    if (caller->is_administrator || permission == FOR_ANY_IDENTITY)
        return permission != FOR_NOBODY;
    if (caller->is_auditor && operation_is_for_auditors(operation))
        return true;
    if (caller->is_monitor)
        return permission == FOR_MONITORS;
    if (caller->cluster)
        return permission == FOR_SUBMITTERS || permission == FOR_SCHEDULERS || permission == FOR_CLUSTERS;
    return permission == FOR_USERS || permission == FOR_SUBMITTERS || permission == FOR_MANAGERS ||
           (permission == FOR_SCHEDULERS && caller->is_scheduler);
}

bool operation_permits(const struct operation *operation, const struct caller *caller, GError **error)
{
    enum permission permission = operation->permission;

    if (caller->is_read_only && operation->transaction != READS)
        return fail(error, ERROR_FORBIDDEN, "this token is an auditor's, and can change nothing");
    if (is_allowed(operation, caller))
        return true;
    if (caller->cluster)
        return fail(error, ERROR_FORBIDDEN, "this token is only for a cluster's own work");
    if (caller->is_monitor)
        return fail(error, ERROR_FORBIDDEN, "this token is only for /metrics");
    return fail(error, ERROR_FORBIDDEN, "that is only for %s%s", permission_names[permission],
                permission == FOR_ADMINISTRATORS ? "" : ", and for administrators");
}

typedef const char *(*resolve_fn)(store_t *store, const char *name);

/* Filters take several names. A list in which no name changes is left as it was written. */
static void resolve_list(store_t *store, params_t *params, const char *parameter, resolve_fn resolve)
{
    g_auto(GStrv) names = params_list(params, parameter);
    g_autoptr(GString) list = g_string_new(NULL);
    bool has_changed = false;

    for (char **name = names; *name; name++) {
        const char *known = resolve(store, *name);
        g_auto(GStrv) pieces = g_strsplit(known, ",", -1);
        g_autofree char *escaped = g_strjoinv("\\,", pieces);
        g_string_append_printf(list, "%s%s", name == names ? "" : ",", escaped);
        if (!g_str_equal(known, *name))
            has_changed = true;
    }
    if (has_changed)
        params_set(params, parameter, list->str);
}

static const char *unless_erased(const char *present, const char *name)
{
    return g_str_has_prefix(present, PSEUDONYM_PREFIX) ? name : present;
}

static const char *renamed_user(store_t *store, const char *name)
{
    return unless_erased(renames_present_user(store, name), name);
}

static const char *renamed_project(store_t *store, const char *name)
{
    return unless_erased(renames_present_project(store, name), name);
}

/*
 * Returns what gives the present name for a parameter that names users or projects, and else NULL. A filter
 * that led from an erased name to its pseudonym would tell who that was. So only those who may store a name,
 * such as the hooks, are led there.
 */
static resolve_fn follower_of(const struct parameter *parameter, const struct caller *caller)
{
    static const char *const of_users[] = { "user", "owner", NULL };
    static const char *const filters_of_projects[] = { "account", "wckey", NULL };
    const bool may_store =
        parameter->type != PARAMETER_LIST && (caller->is_administrator || caller->is_scheduler);

    if (g_strv_contains(of_users, parameter->name))
        return may_store ? renames_present_user : renamed_user;
    if (parameter->type == PARAMETER_PROJECT || g_str_equal(parameter->name, "project") ||
        (parameter->type == PARAMETER_LIST && g_strv_contains(filters_of_projects, parameter->name)))
        return may_store ? renames_present_project : renamed_project;
    return NULL;
}

static void follow_renames(const struct request *request, const struct parameter *parameter, params_t *params)
{
    store_t *store = request->store;
    const char *name = params_text(params, parameter->name);
    const resolve_fn follow = name ? follower_of(parameter, &request->caller) : NULL;

    if (!follow)
        return;
    if (parameter->type == PARAMETER_LIST)
        resolve_list(store, params, parameter->name, follow);
    else if (follow(store, name) != name)
        params_set(params, parameter->name, follow(store, name));
}

static bool filters_by_cluster(const struct operation *operation)
{
    g_autoptr(GPtrArray) parameters = operation_parameters(operation);

    for (size_t i = 0; i < parameters->len; i++) {
        const struct parameter *parameter = parameters->pdata[i];
        if (g_str_equal(parameter->name, "cluster"))
            return parameter->type == PARAMETER_LIST;
    }
    return false;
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

    if (writes &&
        (is_for_a_cluster || (named && request->caller.is_administrator && !filters_by_cluster(operation))))
        cluster_names_enrol(store, meant);
    if (named && strchr(named, ',')) {
        resolve_list(store, params, "cluster", cluster_names_resolve);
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

/* A caller's own name never follows a rename. Nor may anybody sign in as what is left of an erased person. */
static bool check_caller(const struct request *request, GError **error)
{
    if (!request->caller.is_administrator && renames_is_pseudonym(request->store, request->caller.user))
        return fail(error, ERROR_FORBIDDEN, "nobody can sign in under a pseudonym");
    return true;
}

/* Puts the stored name in place of each other spelling or former name. `params` are the request's own. */
static void resolve_names(const struct operation *operation, struct request *request, params_t *params)
{
    g_autoptr(GPtrArray) parameters = operation_parameters(operation);

    for (size_t i = 0; i < parameters->len; i++) {
        const struct parameter *parameter = parameters->pdata[i];
        if (!operation->keeps_former_names)
            follow_renames(request, parameter, params);
        if (parameter->type != PARAMETER_PROJECT)
            continue;
        const struct project *project = projects_find(request->store, params_text(params, parameter->name));
        if (project)
            params_set(params, parameter->name, project->name);
    }
    if (!operation->keeps_cluster_names)
        resolve_clusters(operation, request, params);
    request->caller.cluster = cluster_names_resolve(request->store, request->caller.cluster);
}

static void note_change(store_t *store)
{
    store_fail(store, "the connection to the store was lost, and the rows shown so far have changed since; "
                      "run the command again");
}

static uint64_t hash_cells(uint64_t hash, const GArray *cells)
{
    for (size_t i = 0; i < cells->len; i++) {
        struct value cell = g_array_index(cells, struct value, i);
        uint64_t content = 0;

        if (cell.kind == VALUE_TEXT)
            content = g_str_hash(cell.text);
        else if (cell.kind != VALUE_UNKNOWN)
            content = (uint64_t)cell.integer; /* or the bits of a real */
        hash = ((hash ^ (hash >> 32)) + content) * HASH_MULTIPLIER + cell.kind;
    }
    return hash;
}

static void pass_on(const table_t *table, void *data)
{
    rerun_t *rerun = data;

    /* Rows that were made after a failure may lack something. */
    if (!store_check(rerun->store, NULL))
        return;
    rerun->hash_seen = hash_cells(rerun->hash_seen, table->cells);
    rerun->drains_seen++;
    if (rerun->drains_seen > rerun->drains_sent) {
        rerun->drain(table, rerun->drain_data);
        rerun->drains_sent = rerun->drains_seen;
        rerun->hash_sent = rerun->hash_seen;
    } else if (rerun->drains_seen == rerun->drains_sent && rerun->hash_seen != rerun->hash_sent) {
        note_change(rerun->store);
    }
}

/* Returns true if store_retries() asks for another try. It then clears the error and empties the table. */
static bool rerun_is_due(rerun_t *rerun, GError **error)
{
    table_t *table = rerun->table;

    if (!store_retries(rerun->store, error))
        return false;
    g_array_set_size(table->columns, rerun->columns);
    g_array_set_size(table->cells, 0);
    g_array_set_size(table->footer, 0);
    g_ptr_array_set_size(table->notes, (int)rerun->notes);
    rerun->drains_seen = 0;
    rerun->hash_seen = 0;
    return true;
}

/* Nothing is kept for an auditor's token, even if an operation that says it only reads has written. */
static bool end_transaction(const struct operation *operation, const struct request *request, GError **error)
{
    const bool is_dry_run = operation->rolls_back_dry_run && params_has(request->params, "dry-run");

    if (!request->caller.is_read_only && !is_dry_run)
        return store_commit(request->store, error);
    bool is_sound = store_check(request->store, error);
    store_rollback(request->store);
    return is_sound;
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
    if (check_caller(&request, &failure) && check_cluster(&request, &failure) &&
        operation_check(operation, params, &failure)) {
        resolve_names(operation, &request, params);
        if (operation->transaction == WRITES_IN_BATCHES) {
            if (!store_commit(store, error))
                return false;
            return operation->run(&request, rerun->table, error);
        }
        if (operation->run(&request, rerun->table, &failure)) {
            if (rerun->drains_seen < rerun->drains_sent)
                note_change(store);
            return end_transaction(operation, &request, error);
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
    rerun_t rerun = {
        .store = request->store,
        .table = result,
        .drain = result->drain,
        .drain_data = result->drain_data,
        .columns = result->columns->len,
        .notes = result->notes->len,
    };
    bool is_done;

    if (!operation_permits(operation, &request->caller, error))
        return false;
    if (result->drain && store_may_be_cut_off(request->store)) {
        result->drain = pass_on;
        result->drain_data = &rerun;
    }
    do
        is_done = try_once(operation, request, &rerun, error);
    while (rerun_is_due(&rerun, error));
    result->drain = rerun.drain;
    result->drain_data = rerun.drain_data;
    return is_done;
}
