#include "store/clusters.h"

#include "core/match.h"
#include "store/agents.h"
#include "store/days.h"
#include "store/histories.h"
#include "store/pack.h"
#include "store/proc_blocks.h"
#include "store/profiles.h"
#include "store/syncs.h"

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
    sql_t *rows = sql_start(store, "SELECT DISTINCT cluster FROM capacities ORDER BY cluster", "");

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
        "  UNION SELECT cluster FROM defaults UNION SELECT cluster FROM shares"
        "  UNION SELECT cluster FROM hosts WHERE EXISTS (SELECT 1 FROM proc_blocks WHERE host = hosts.id)"
        "  UNION SELECT cluster FROM sampled_nodes"
        "  UNION SELECT cluster FROM claims) AS named WHERE cluster != ''",
        "");

    while (sql_row(store, rows))
        add_name(names, sql_lent_text(rows, 0));
    /* Profiles outlive their runs, so only those in use count. */
    g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t id = 0; id < profiles_count(store); id++) {
        const struct run *profile = profiles_get(store, (int64_t)id);
        if (!profile || !profile->cluster || !g_hash_table_add(tried, (void *)profile->cluster) ||
            g_ptr_array_find_with_equal_func(names, profile->cluster, g_str_equal, NULL))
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

void clusters_add_capacity(store_t *store, const char *cluster, enum capacity_source source,
                           const struct capacity *capacity)
{
    if (source == CAPACITY_OBSERVED &&
        sql_number(store,
                   "SELECT coalesce(cores, -1) = ? AND coalesce(nodes, -1) = ? AND coalesce(gpus, -1) = ? "
                   "FROM capacities"
                   "  WHERE cluster = ? AND is_stated = 0 AND since <= ? ORDER BY since DESC LIMIT 1",
                   "iiiti", capacity->cores, capacity->nodes, capacity->gpus, cluster, capacity->since) == 1)
        return;
    sql_run(store,
            "INSERT INTO capacities VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (cluster, since, is_stated)"
            "  DO UPDATE SET cores = ?4, nodes = ?5, gpus = ?6",
            "tiinnn", cluster, capacity->since, (int64_t)source, capacity->cores, capacity->nodes,
            capacity->gpus);
}

GArray *clusters_capacities(store_t *store, const char *cluster)
{
    GArray *capacities = g_array_new(FALSE, FALSE, sizeof(struct capacity));
    struct capacity stated = { .cores = UNKNOWN }, observed = { 0, UNKNOWN, UNKNOWN, UNKNOWN };
    sql_t *rows =
        sql_start(store,
                  "SELECT is_stated, since, coalesce(cores, -1), coalesce(nodes, -1),"
                  "  coalesce(gpus, -1) FROM capacities WHERE cluster = ? ORDER BY since, is_stated",
                  "t", cluster);

    while (sql_row(store, rows)) {
        struct capacity row = { sql_integer(rows, 1), sql_integer(rows, 2), sql_integer(rows, 3),
                                sql_integer(rows, 4) };
        bool is_stated = sql_integer(rows, 0);
        *(is_stated ? &stated : &observed) = row;
        if (!is_stated && is_known(stated.cores))
            continue;
        struct capacity in_force = is_known(stated.cores) ? stated : observed;
        in_force.since = row.since;
        g_array_append_val(capacities, in_force);
    }
    return capacities;
}

struct twin_search {
    store_t *store;
    const char *other_cluster;
    GArray *found;
    GString *first_twin; /* its id */
};

static void look_for_twin(const struct stored_run *stored, void *data)
{
    struct twin_search *search = data;

    if (search->first_twin->len > 0)
        return;
    runs_find_by_id(search->store, &stored->run, search->found);
    for (size_t i = 0; i < search->found->len && search->first_twin->len == 0; i++) {
        const struct run *other = &g_array_index(search->found, struct stored_run, i).run;
        if (g_strcmp0(other->cluster, search->other_cluster) != 0 || other->state == STATE_STEPS_ONLY ||
            !match_id(&stored->run, other))
            continue;
        struct run renamed = stored->run;
        renamed.cluster = other->cluster;
        if (match_attempt(&renamed, other) || match_disguise(&renamed, other) != DISGUISE_NONE)
            run_append_id(search->first_twin, other);
    }
}

static bool check_for_twins(store_t *store, const char *old_name, const char *new_name, GError **error)
{
    g_autofree bool *wanted = clusters_profiles(store, old_name);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    g_autoptr(GString) twin = g_string_new(NULL);

    runs_read(store, &(struct run_query){ { UNKNOWN, UNKNOWN }, wanted, UNKNOWN }, look_for_twin,
              &(struct twin_search){ store, new_name, found, twin });
    return twin->len == 0 ||
           fail(error, ERROR_FAILED,
                "job %s is stored under both \"%s\" and \"%s\", and would count twice; take one of the two "
                "imports back with `import --undo`",
                twin->str, old_name, new_name);
}

/* Sums and runs refer to a profile by its id, so they follow. Two profiles may then be alike, harmlessly. */
static void rename_profiles(store_t *store, const char *old_name, const char *new_name)
{
    for (size_t id = 0; id < profiles_count(store); id++) {
        const struct run *profile = profiles_get(store, (int64_t)id);
        if (!profile || g_strcmp0(profile->cluster, old_name) != 0)
            continue;
        struct run renamed = *profile;
        renamed.cluster = new_name;
        pack_run(g_string_truncate(store->packed_profile, 0), &renamed, PROFILE_FIELDS);
        struct bytes packed = bytes_of(store->packed_profile);
        sql_run(store, "UPDATE profiles SET detail = ? WHERE id = ?", "bi", &packed, (int64_t)id);
    }
}

static void rename_standing_import(store_t *store, const char *old_name, const char *new_name)
{
    g_autofree char *old_label = syncs_label(old_name), *new_label = syncs_label(new_name);

    sql_run(store,
            "UPDATE imports SET logs = ?2 WHERE is_standing = 1 AND logs = ?1"
            "  AND NOT EXISTS (SELECT 1 FROM imports WHERE is_standing = 1 AND logs = ?2)",
            "tt", old_label, new_label);
}

static bool check_settings(store_t *store, const char *old_name, const char *new_name, GError **error)
{
    static const struct {
        const char *what, *query;
    } clashes[] = {
        { "rates of their own", "SELECT 1 FROM rates a, rates b WHERE a.cluster = ? AND b.cluster = ?" },
        { "different default projects for one user",
          "SELECT 1 FROM defaults a JOIN defaults b USING (user)"
          "  WHERE a.cluster = ? AND b.cluster = ? AND a.project != b.project" },
        { "different shares for one project",
          "SELECT 1 FROM shares a JOIN shares b USING (project)"
          "  WHERE a.cluster = ? AND b.cluster = ? AND a.share != b.share" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(clashes); i++)
        if (is_known(sql_number(store, clashes[i].query, "tt", old_name, new_name)))
            return fail(error, ERROR_FAILED, "\"%s\" and \"%s\" have %s, so they cannot be merged", old_name,
                        new_name, clashes[i].what);
    return true;
}

#define RENAME(table) "UPDATE " table " SET cluster = ?2 WHERE cluster = ?1"

/* Removes the rows of the cluster `loser` that the other cluster has too, by the rest of their key. */
#define YIELD(table, key, loser, winner)                                                                     \
    "DELETE FROM " table " WHERE cluster = " loser " AND (" key ") IN (SELECT " key " FROM " table           \
    " WHERE cluster = " winner ")"

/*
 * Where both names have been synced or measured, what is known of the new one stands. The journal is
 * append-only, so its entries keep the name under which they were made.
 */
static void rename_rows(store_t *store, const char *old_name, const char *new_name)
{
    static const char *const changes[] = {
        YIELD("syncs", "1", "?1", "?2"),
        YIELD("capacities", "since, is_stated", "?1", "?2"),
        YIELD("held_jobs", "job", "?2", "?1"),
        YIELD("places", "handle", "?2", "?1"),
        YIELD("defaults", "user", "?2", "?1"),
        YIELD("shares", "project", "?2", "?1"),
        RENAME("syncs"),
        RENAME("capacities"),
        RENAME("held_jobs"),
        RENAME("places"),
        RENAME("defaults"),
        RENAME("shares"),
        RENAME("rates"),
        RENAME("claims"),
    };

    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        sql_run(store, changes[i], "tt", old_name, new_name);
}

bool clusters_rename(store_t *store, const char *old_name, const char *new_name, GError **error)
{
    if (!check_settings(store, old_name, new_name, error) ||
        !check_for_twins(store, old_name, new_name, error) ||
        !hosts_rename_cluster(store, old_name, new_name, error))
        return false;
    histories_rename_cluster(store, old_name, new_name);
    rename_rows(store, old_name, new_name);
    rename_standing_import(store, old_name, new_name);
    rename_profiles(store, old_name, new_name);
    agents_rename_cluster(store, old_name, new_name);
    return true;
}
