#include "store/clusters.h"

#include "db/sql.h"
#include "store/profiles.h"
#include "store/runs.h"

#include <string.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_name(GPtrArray *names, const char *name)
{
    if (name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, g_strdup(name));
}

GPtrArray *clusters_with_capacity(store_t *store)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    sql_t *rows = sql_start(store, "SELECT DISTINCT cluster FROM capacities ORDER BY cluster");

    while (sql_row(store, rows))
        add_name(names, sql_lent_text(rows, 0));
    return names;
}

GPtrArray *clusters_names(store_t *store)
{
    GPtrArray *names = clusters_with_capacity(store);
    sql_t *rows = sql_start(
        store,
        "SELECT cluster FROM (SELECT cluster FROM syncs UNION SELECT cluster FROM rates"
        " UNION SELECT cluster FROM defaults UNION SELECT cluster FROM shares"
        " UNION SELECT cluster FROM hosts WHERE EXISTS (SELECT 1 FROM proc_blocks WHERE host = hosts.id)"
        " UNION SELECT cluster FROM sampled_nodes"
        " UNION SELECT cluster FROM claims) AS named WHERE cluster != ''");

    while (sql_row(store, rows))
        add_name(names, sql_lent_text(rows, 0));
    /* Profiles outlive their runs, so only those in use count. */
    g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t id = 0; id < profiles_count(store); id++) {
        const struct run *profile = profiles_get(store, (int64_t)id);
        if (!profile || !profile->cluster)
            continue;
        bool is_untried = g_hash_table_add(tried, (void *)profile->cluster);
        if (!is_untried || g_ptr_array_find_with_equal_func(names, profile->cluster, g_str_equal, NULL))
            continue;
        g_autofree bool *wanted = clusters_profiles(store, profile->cluster);
        if (runs_exist(store, wanted))
            add_name(names, profile->cluster);
    }
    g_ptr_array_sort(names, compare_names);
    return names;
}

bool *clusters_profiles(store_t *store, const char *cluster)
{
    size_t count = profiles_count(store);
    bool *is_its = g_new0(bool, count + 1);

    for (size_t id = 0; id < count; id++) {
        const struct run *profile = profiles_get(store, (int64_t)id);
        is_its[id] = profile && g_strcmp0(profile->cluster, cluster) == 0;
    }
    return is_its;
}

static bool is_same_as_last_observed(store_t *store, const char *cluster, const struct capacity *capacity)
{
    return sql_number(
               store,
               "SELECT coalesce(cores, -1) = $3 AND coalesce(nodes, -1) = $4 AND coalesce(gpus, -1) = $5"
               " FROM capacities WHERE cluster = $1 AND is_stated = 0 AND since <= $2"
               " ORDER BY since DESC LIMIT 1",
               cluster, capacity->since, capacity->cores, capacity->nodes, capacity->gpus) == 1;
}

void clusters_add_capacity(store_t *store, const char *cluster, enum capacity_source source,
                           const struct capacity *capacity)
{
    if (source == CAPACITY_OBSERVED && is_same_as_last_observed(store, cluster, capacity))
        return;
    sql_run(store,
            "INSERT INTO capacities (cluster, since, is_stated, cores, nodes, gpus)"
            " VALUES ($1, $2, $3, $4, $5, $6)"
            " ON CONFLICT (cluster, since, is_stated) DO UPDATE SET cores = $4, nodes = $5, gpus = $6",
            cluster, capacity->since, source == CAPACITY_STATED, null_if_unknown(capacity->cores),
            null_if_unknown(capacity->nodes), null_if_unknown(capacity->gpus));
}

GArray *clusters_capacities(store_t *store, const char *cluster)
{
    GArray *capacities = g_array_new(FALSE, FALSE, sizeof(struct capacity));
    struct capacity stated = { .cores = UNKNOWN, .nodes = UNKNOWN, .gpus = UNKNOWN }, observed = stated;
    sql_t *rows = sql_start(store,
                            "SELECT is_stated, since, cores, nodes, gpus FROM capacities"
                            " WHERE cluster = $1 ORDER BY since, is_stated",
                            cluster);

    while (sql_row(store, rows)) {
        const bool is_stated = sql_integer(rows, 0);
        const struct capacity row = { .since = sql_integer(rows, 1),
                                      .cores = sql_quantity(rows, 2),
                                      .nodes = sql_quantity(rows, 3),
                                      .gpus = sql_quantity(rows, 4) };
        if (is_stated)
            stated = row;
        else
            observed = row;
        if (!is_stated && is_known(stated.cores))
            continue;
        struct capacity in_force = is_known(stated.cores) ? stated : observed;
        in_force.since = row.since;
        g_array_append_val(capacities, in_force);
    }
    return capacities;
}
