#include "store/cluster_names.h"

#include "db/attachment.h"
#include "db/sql.h"

struct cluster_name {
    const char *name, *cluster; /* they differ for a former name */
    int64_t scheduler;
};

/* The whole table, for one transaction. */
struct names {
    GHashTable *as_spelt;  /* struct cluster_name, by its name */
    GHashTable *spellings; /* each of those names, by its lower case */
};

static void remember(struct names *names, const char *name, const char *cluster, int64_t scheduler)
{
    struct cluster_name *entry = g_new(struct cluster_name, 1);

    *entry = (struct cluster_name){ .name = g_intern_string(name),
                                    .cluster = g_intern_string(cluster),
                                    .scheduler = scheduler };
    g_hash_table_insert(names->as_spelt, (void *)entry->name, entry);
    g_hash_table_insert(names->spellings, g_ascii_strdown(name, -1), (void *)entry->name);
}

/* A store of format 10 may have had runs under two spellings. A third then means the one that sorts last. */
static void read_names(store_t *store, void *state)
{
    struct names *names = state;
    sql_t *rows = sql_start(store, "SELECT name, cluster, scheduler FROM cluster_names ORDER BY name");

    names->as_spelt = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    names->spellings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    while (sql_row(store, rows))
        if (sql_lent_text(rows, 0) && sql_lent_text(rows, 1))
            remember(names, sql_lent_text(rows, 0), sql_lent_text(rows, 1), sql_quantity(rows, 2));
}

static void clear_names(void *state)
{
    struct names *names = state;

    g_hash_table_unref(names->as_spelt);
    g_hash_table_unref(names->spellings);
}

static const struct attachment_type names_type = { .size = sizeof(struct names),
                                                   .init = read_names,
                                                   .clear = clear_names };

static const struct cluster_name *find(store_t *store, const char *name)
{
    if (!name)
        return NULL;
    const struct names *names = attachment_get(store, &names_type);
    const struct cluster_name *entry = g_hash_table_lookup(names->as_spelt, name);
    if (entry)
        return entry;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    const char *spelling = g_hash_table_lookup(names->spellings, lower);
    return spelling ? g_hash_table_lookup(names->as_spelt, spelling) : NULL;
}

const char *cluster_names_resolve(store_t *store, const char *name)
{
    const struct cluster_name *entry = find(store, name);

    return entry ? entry->cluster : name;
}

bool cluster_names_agree(store_t *store, const char *a, const char *b)
{
    if (g_str_equal(a, b))
        return true;
    if (!find(store, a))
        return g_ascii_strcasecmp(a, b) == 0;
    return g_str_equal(cluster_names_resolve(store, a), cluster_names_resolve(store, b));
}

const char *cluster_names_enrol(store_t *store, const char *name)
{
    if (!name || !*name || find(store, name))
        return cluster_names_resolve(store, name);
    return cluster_names_save(store, name, UNKNOWN);
}

const char *cluster_names_save(store_t *store, const char *name, int64_t scheduler)
{
    remember(attachment_get(store, &names_type), name, name, scheduler);
    sql_run(store,
            "INSERT INTO cluster_names (name, cluster, scheduler) VALUES ($1, $1, $2)"
            " ON CONFLICT (name) DO UPDATE SET cluster = $1, scheduler = $2",
            name, null_if_unknown(scheduler));
    return g_intern_string(name);
}

int64_t cluster_names_scheduler(store_t *store, const char *name)
{
    const struct cluster_name *entry = find(store, cluster_names_resolve(store, name));

    return entry ? entry->scheduler : UNKNOWN;
}

void cluster_names_redirect(store_t *store, const char *old_name, const char *new_name)
{
    const struct names *names = attachment_get(store, &names_type);
    const struct cluster_name *target = g_hash_table_lookup(names->as_spelt, new_name);
    bool has_records = target && g_str_equal(target->cluster, new_name) && is_known(target->scheduler);

    cluster_names_save(store, new_name,
                       has_records ? target->scheduler : cluster_names_scheduler(store, old_name));
    sql_run(store, "UPDATE cluster_names SET cluster = $2, scheduler = NULL WHERE cluster = $1", old_name,
            new_name);
    attachment_drop(store, &names_type);
}

void cluster_names_forget(store_t *store, const char *name)
{
    const struct cluster_name *entry = find(store, name);

    if (entry)
        sql_run(store, "DELETE FROM cluster_names WHERE name = $1", entry->name);
    attachment_drop(store, &names_type);
}
