#include "api/naming.h"

#include "base/text.h"
#include "codec/wire_batch.h"
#include "store/cluster_names.h"
#include "store/projects.h"

#include <string.h>

/* Their projects must exist. A job's project, or a filter's, need not, and project_of() sees to those. */
static const char *const about_projects[] = {
    "project-set",
    "project-show",
    "limit-set",
    "limit-list",
    "balance",
    "bank-deposit",
    "bank-withdraw",
    "bank-transfer",
    "bank-recharge",
    "bank-deposits",
    "bank-reassign",
    "bank-statement",
    NULL,
};

static void resolve_project(store_t *store, params_t *params, const char *parameter)
{
    const struct project *project = projects_find(store, params_text(params, parameter));

    if (project)
        params_set(params, parameter, project->name);
}

/* Filters take several clusters. A list in which no name changes is left as it was written. */
static void resolve_cluster_list(store_t *store, params_t *params)
{
    g_auto(GStrv) names = text_split_list(params_text(params, "cluster"));
    g_autoptr(GString) list = g_string_new(NULL);
    bool has_changed = false;

    for (char **name = names; *name; name++) {
        const char *known = cluster_names_resolve(store, *name);
        g_auto(GStrv) pieces = g_strsplit(known, ",", -1);
        g_autofree char *escaped = g_strjoinv("\\,", pieces);
        g_string_append_printf(list, "%s%s", name == names ? "" : ",", escaped);
        has_changed |= strcmp(known, *name) != 0;
    }
    if (has_changed)
        params_set(params, "cluster", list->str);
}

static void resolve_clusters(const struct operation *operation, const struct request *request,
                             params_t *params)
{
    store_t *store = request->store;
    const char *named = params_text(params, "cluster");
    bool is_for_a_cluster = operation->permission == FOR_SCHEDULERS || operation->permission == FOR_CLUSTERS;
    bool writes = operation->transaction == WRITES || operation->transaction == WRITES_IF_REFUSED;

    if (writes && (is_for_a_cluster || (named && request->caller.is_administrator)))
        cluster_names_enrol(store, cluster_of_request(request));
    if (named && strchr(named, ','))
        resolve_cluster_list(store, params);
    else if (named)
        params_set(params, "cluster", cluster_names_resolve(store, named));
    /* Where the request names none, the one that it falls back on may have been renamed too. */
    const char *usual = named ? NULL : cluster_of_request(request);
    if (usual && strcmp(cluster_names_resolve(store, usual), usual) != 0)
        params_set(params, "own-cluster", cluster_names_resolve(store, usual));
}

params_t *naming_resolve(const struct operation *operation, const struct request *request)
{
    params_t *params = params_copy(request->params);

    for (size_t i = 0; i < MAX_PARAMETER_LISTS; i++)
        for (const struct parameter *each = operation->parameters[i]; each && each->name; each++)
            if (each->type == PARAMETER_PROJECT)
                resolve_project(request->store, params, each->name);
    if (g_strv_contains(about_projects, operation->name)) {
        resolve_project(request->store, params, "project");
        resolve_project(request->store, params, "target");
    }
    if (!operation->keeps_cluster_names)
        resolve_clusters(operation, request, params);
    return params;
}

/* Neighbours nearly always share the text of their cluster, so each stretch of them is looked up once. */
static void enrol_batch(store_t *store, const batch_t *batch)
{
    const struct run *last = NULL;

    for (size_t i = 0; i < batch->runs->len; i++) {
        const struct run *run = &g_array_index(batch->runs, struct run, i);
        if (run->cluster && (!last || !texts_are_same(last->cluster, run->cluster)))
            cluster_names_enrol_records(store, run->cluster, run->scheduler);
        last = run;
    }
    if (batch->procs)
        cluster_names_enrol(store, batch->cluster);
}

static void rename_batch(store_t *store, batch_t *batch)
{
    const char *written = NULL, *known = NULL;

    for (size_t i = 0; i < batch->runs->len; i++) {
        struct run *run = &g_array_index(batch->runs, struct run, i);
        if (!texts_are_same(written, run->cluster))
            known = cluster_names_resolve(store, run->cluster);
        written = run->cluster;
        if (texts_are_same(written, known))
            continue;
        run->cluster = known;
        for (size_t step = 0; step < run->step_count; step++)
            run->steps[step].cluster = known;
    }
    if (batch->procs)
        batch->cluster = cluster_names_resolve(store, batch->cluster);
}

bool naming_settle_batch(store_t *store, batch_t *batch, GError **error)
{
    bool is_done;

    do {
        store_begin(store, BEGIN_IMPORT);
        enrol_batch(store, batch);
        rename_batch(store, batch);
        is_done = store_commit(store, error);
    } while (store_retries(store, error));
    return is_done;
}

/* NULL if there is none. It is as the batch has it, so a message tells its sender nothing new. */
static const char *other_cluster_in(store_t *store, const batch_t *batch, const char *cluster)
{
    for (size_t i = 0; i < batch->runs->len; i++) {
        const struct run *run = &g_array_index(batch->runs, struct run, i);
        if (!cluster_names_agree(store, run->cluster, cluster))
            return run->cluster;
        for (size_t step = 0; step < run->step_count; step++)
            if (!cluster_names_agree(store, run->steps[step].cluster, cluster))
                return run->steps[step].cluster;
    }
    return batch->procs && !cluster_names_agree(store, batch->cluster, cluster) ? batch->cluster : NULL;
}

static bool check_batch(store_t *store, const batch_t *batch, const char *cluster, GError **error)
{
    const char *other;
    bool is_done;

    if (batch->is_archived)
        return fail(error, ERROR_FORBIDDEN, "only an administrator may import an archive");
    do {
        store_begin(store, BEGIN_READ);
        other = other_cluster_in(store, batch, cluster);
        is_done = store_commit(store, error);
    } while (store_retries(store, error));
    return is_done &&
           (!other || fail(error, ERROR_FORBIDDEN,
                           "some records are of the cluster \"%s\", not \"%s\"; if the log names none, give "
                           "--as-cluster",
                           other, cluster));
}

batch_t *naming_open_wire_batch(store_t *store, const char *wire_batch, const char *cluster, GError **error)
{
    g_autoptr(batch_t) batch = wire_batch_unpack(wire_batch, error);

    return batch && (!cluster || check_batch(store, batch, cluster, error)) ? g_steal_pointer(&batch) : NULL;
}

const char *naming_synced_cluster(store_t *store, const char *cluster, const char *source)
{
    int64_t scheduler = g_str_equal(source, "slurm")        ? SCHEDULER_SLURM
                        : g_str_equal(source, "gridengine") ? SCHEDULER_GRID_ENGINE
                        : g_str_equal(source, "lsf")        ? SCHEDULER_LSF
                                                            : SCHEDULER_PBS;

    return cluster_names_enrol_records(store, cluster, scheduler);
}
