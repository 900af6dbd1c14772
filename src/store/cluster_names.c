#include "store/cluster_names.h"

#include "db/sql.h"
#include "store/clusters.h"
#include "store/profiles.h"
#include "store/runs.h"

struct cluster_name {
    const char *name, *cluster; /* they differ for a former name */
    int64_t scheduler;
};

/* A key is a name as it is spelt, or a line break and the name in lower case. */
static char *folded_key(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);

    return g_strconcat("\n", lower, NULL);
}

static void remember(store_t *store, const char *name, const char *cluster, int64_t scheduler)
{
    char *keys[] = { g_strdup(name), folded_key(name) };

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        struct cluster_name *entry = g_new(struct cluster_name, 1);
        *entry = (struct cluster_name){ g_intern_string(name), g_intern_string(cluster), scheduler };
        g_hash_table_insert(store->cluster_names, keys[i], entry);
    }
}

static GHashTable *all_names(store_t *store)
{
    if (store->cluster_names)
        return store->cluster_names;
    store->cluster_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    /* An older store may have runs under two spellings. Any third then means the last, in lower case. */
    sql_t *rows = sql_start(store, "SELECT name, cluster, scheduler FROM cluster_names ORDER BY name", "");
    while (sql_row(store, rows))
        if (sql_lent_text(rows, 0) && sql_lent_text(rows, 1))
            remember(store, sql_lent_text(rows, 0), sql_lent_text(rows, 1), sql_quantity(rows, 2));
    return store->cluster_names;
}

static const struct cluster_name *find(store_t *store, const char *name)
{
    const struct cluster_name *entry = name ? g_hash_table_lookup(all_names(store), name) : NULL;

    if (entry || !name)
        return entry;
    g_autofree char *key = folded_key(name);
    return g_hash_table_lookup(all_names(store), key);
}

static const char *save(store_t *store, const char *name, int64_t scheduler)
{
    all_names(store);
    sql_run(store,
            "INSERT INTO cluster_names VALUES (?1, ?1, ?2) ON CONFLICT (name)"
            "  DO UPDATE SET cluster = ?1, scheduler = ?2",
            "tn", name, scheduler);
    remember(store, name, name, scheduler);
    return g_intern_string(name);
}

const char *cluster_names_resolve(store_t *store, const char *name)
{
    const struct cluster_name *entry = find(store, name);

    return entry ? entry->cluster : name;
}

bool cluster_names_agree(store_t *store, const char *a, const char *b)
{
    return g_str_equal(a, b) ||
           (find(store, a) ? g_str_equal(cluster_names_resolve(store, a), cluster_names_resolve(store, b))
                           : g_ascii_strcasecmp(a, b) == 0);
}

const char *cluster_names_enrol(store_t *store, const char *name)
{
    if (!name || !*name || find(store, name))
        return cluster_names_resolve(store, name);
    return save(store, name, UNKNOWN);
}

int64_t cluster_names_scheduler(store_t *store, const char *name)
{
    const struct cluster_name *entry = find(store, cluster_names_resolve(store, name));

    return entry ? entry->scheduler : UNKNOWN;
}

/* Gives what is stored under one spelling to another, and forgets the first. */
static void respell(store_t *store, const char *old_name, const char *new_name)
{
    if (clusters_move(store, old_name, new_name, NULL))
        cluster_names_forget(store, old_name);
}

const char *cluster_names_enrol_records(store_t *store, const char *name, int64_t scheduler)
{
    const char *known = cluster_names_enrol(store, name);

    if (!is_known(scheduler) || is_known(cluster_names_scheduler(store, known)))
        return known;
    bool is_slurms = scheduler == SCHEDULER_SLURM || scheduler == SCHEDULER_OLD_SLURM;
    g_autofree char *spelling = is_slurms ? g_ascii_strdown(name, -1) : g_strdup(name);
    /* A cluster that was renamed keeps the name that it was given. */
    if (g_ascii_strcasecmp(known, name) != 0 || g_str_equal(known, spelling))
        return save(store, known, scheduler);
    respell(store, known, spelling);
    return save(store, spelling, scheduler);
}

void cluster_names_redirect(store_t *store, const char *old_name, const char *new_name)
{
    const struct cluster_name *target = g_hash_table_lookup(all_names(store), new_name);
    bool has_records = target && g_str_equal(target->cluster, new_name) && is_known(target->scheduler);

    save(store, new_name, has_records ? target->scheduler : cluster_names_scheduler(store, old_name));
    sql_run(store, "UPDATE cluster_names SET cluster = ?2, scheduler = NULL WHERE cluster = ?1", "tt",
            old_name, new_name);
    g_clear_pointer(&store->cluster_names, g_hash_table_unref);
}

void cluster_names_forget(store_t *store, const char *name)
{
    const struct cluster_name *entry = find(store, name);

    if (entry)
        sql_run(store, "DELETE FROM cluster_names WHERE name = ?", "t", entry->name);
    g_clear_pointer(&store->cluster_names, g_hash_table_unref);
}

/* UNKNOWN if the cluster has no runs. */
static int64_t scheduler_of_runs(store_t *store, const char *cluster)
{
    g_autofree bool *is_its = clusters_profiles(store, cluster);

    if (!runs_exist(store, is_its))
        return UNKNOWN;
    for (size_t id = profiles_count(store); id-- > 0;)
        if (is_its[id] && is_known(profiles_get(store, (int64_t)id)->scheduler))
            return profiles_get(store, (int64_t)id)->scheduler;
    return UNKNOWN;
}

void cluster_names_upgrade(store_t *store)
{
    g_autoptr(GPtrArray) names = clusters_names(store), without_runs = g_ptr_array_new();

    for (size_t i = 0; i < names->len; i++) {
        int64_t scheduler = scheduler_of_runs(store, names->pdata[i]);
        if (is_known(scheduler))
            save(store, names->pdata[i], scheduler);
        else
            g_ptr_array_add(without_runs, names->pdata[i]);
    }
    /* Backwards, so that lower case comes before capitals and is the one that stays. */
    for (size_t i = without_runs->len; i-- > 0;) {
        const char *name = without_runs->pdata[i], *known = cluster_names_enrol(store, name);
        if (!g_str_equal(known, name) && !clusters_move(store, name, known, NULL))
            save(store, name, UNKNOWN);
    }
}
