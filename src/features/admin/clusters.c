#include "features/admin/clusters.h"

#include "api/arguments.h"
#include "store/cluster_names.h"
#include "store/clusters.h"
#include "store/ledger.h"
#include "store/syncs.h"

#include <time.h>

static void add_columns(table_t *result)
{
    ADD_COLUMNS(result, { "cluster", COLUMN_TEXT }, { "scheduler", COLUMN_TEXT }, { "cores", COLUMN_COUNT },
                { "nodes", COLUMN_COUNT }, { "gpus", COLUMN_COUNT }, { "capacity_since", COLUMN_TIME },
                { "history_since", COLUMN_TIME }, { "synced", COLUMN_TIME });
}

static void add_row(store_t *store, const char *cluster, int64_t instant, table_t *result)
{
    g_autoptr(GArray) capacities = clusters_capacities(store, cluster);
    g_autofree char *scheduler = syncs_scheduler(store, cluster);
    struct capacity capacity = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };
    struct bookmark bookmark = { UNKNOWN, UNKNOWN };
    int64_t synced = UNKNOWN;

    for (size_t i = 0; i < capacities->len && g_array_index(capacities, struct capacity, i).since <= instant;
         i++)
        capacity = g_array_index(capacities, struct capacity, i);
    syncs_find(store, cluster, &bookmark, &synced);
    g_free(bookmark.files);
    ADD_ROW(result, value_text(cluster), value_text(scheduler), value_quantity(capacity.cores),
            value_quantity(capacity.nodes), value_quantity(capacity.gpus),
            value_quantity(is_known(capacity.cores) ? capacity.since : UNKNOWN),
            value_quantity(bookmark.since), value_quantity(synced));
}

bool cluster_list(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GPtrArray) names = clusters_names(request->store);

    add_columns(result);
    for (size_t i = 0; i < names->len; i++)
        add_row(request->store, names->pdata[i], time(NULL), result);
    return true;
}

static bool read_capacity(const params_t *params, struct capacity *capacity, GError **error)
{
    *capacity = (struct capacity){ time(NULL), UNKNOWN, UNKNOWN, UNKNOWN };
    if (!take_time(params, "since", &capacity->since, error) ||
        !take_count(params, "cores", &capacity->cores, error) ||
        !take_count(params, "nodes", &capacity->nodes, error) ||
        !take_count(params, "gpus", &capacity->gpus, error))
        return false;
    bool has_size = is_known(capacity->cores) || is_known(capacity->nodes) || is_known(capacity->gpus);
    return (params_has(params, "auto") ? !has_size : is_known(capacity->cores)) ||
           fail(error, ERROR_USAGE, "give either --cores, with --nodes and --gpus if you like, or --auto");
}

static const char *name_in(const params_t *params, const char *parameter, GError **error)
{
    const char *name = params_get(params, parameter);

    return (name && *name) || fail(error, ERROR_USAGE, "a cluster's name is missing; see --help") ? name
                                                                                                  : NULL;
}

static bool exists(store_t *store, const char *cluster)
{
    g_autoptr(GPtrArray) names = clusters_names(store);

    return g_ptr_array_find_with_equal_func(names, cluster, g_str_equal, NULL);
}

bool cluster_set(const struct request *request, table_t *result, GError **error)
{
    const char *cluster = name_in(request->params, "cluster", error);
    struct capacity capacity;

    if (!cluster || !read_capacity(request->params, &capacity, error))
        return false;
    if (!exists(request->store, cluster))
        table_add_note(result, "the store has no runs of \"%s\" yet", cluster);
    clusters_add_capacity(request->store, cluster, CAPACITY_STATED, &capacity);
    add_columns(result);
    add_row(request->store, cluster, capacity.since, result);
    return true;
}

static bool rename_cluster(const struct request *request, const char *old_name, const char *new_name,
                           table_t *result, GError **error)
{
    if (g_str_equal(old_name, new_name))
        return fail(error, ERROR_USAGE, "the two names are the same");
    if (!exists(request->store, old_name))
        return fail(error, ERROR_FAILED, "there is no cluster \"%s\"; `corehour cluster list` shows them",
                    old_name);
    /* The setting applies to stored runs, so a difference would move them to other projects. */
    const char *old_rule = config_get_for_cluster(request->config, old_name, "project_from");
    const char *new_rule = config_get_for_cluster(request->config, new_name, "project_from");
    if ((g_strcmp0(old_rule, "wckey") == 0) != (g_strcmp0(new_rule, "wckey") == 0))
        return fail(error, ERROR_FAILED,
                    "the config gives \"%s\" and \"%s\" a different project_from; make them agree first",
                    old_name, new_name);
    if (exists(request->store, new_name) && ledger_is_in_use(request->store))
        table_add_note(result, "charges stand as they were made; if the two names had different rates or "
                               "default projects, see `corehour bank recharge`");
    return clusters_rename(request->store, old_name, new_name, error);
}

/* The stored spelling of a present name. A former name, or one that is not known, stays as it is. */
static const char *as_stored(store_t *store, const char *name)
{
    const char *known = cluster_names_resolve(store, name);

    return g_ascii_strcasecmp(known, name) == 0 ? known : name;
}

bool cluster_rename(const struct request *request, table_t *result, GError **error)
{
    store_t *store = request->store;
    const char *old_name = name_in(request->params, "cluster", error);
    const char *new_name = old_name ? name_in(request->params, "to", error) : NULL;
    bool forgets = params_has(request->params, "forget");

    if (!new_name)
        return false;
    old_name = as_stored(store, old_name);
    bool is_respelling = g_ascii_strcasecmp(old_name, new_name) == 0;
    if (is_respelling && forgets)
        return fail(error, ERROR_USAGE, "--forget cannot part two names that differ only in their case");
    if (!is_respelling)
        new_name = as_stored(store, new_name);
    bool was_renamed =
        !g_str_equal(old_name, new_name) && g_str_equal(cluster_names_resolve(store, old_name), new_name);
    if (!was_renamed && !rename_cluster(request, old_name, new_name, result, error))
        return false;
    if (forgets)
        cluster_names_forget(store, old_name);
    else if (!is_respelling)
        table_add_note(result, "whatever still names \"%s\" counts under \"%s\"; --forget frees the old name",
                       old_name, new_name);
    add_columns(result);
    add_row(store, new_name, time(NULL), result);
    return true;
}
