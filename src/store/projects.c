#include "store/projects.h"

#include "db/sql.h"

#include <string.h>

/* Deeper than any real tree; it only keeps a damaged one from looping. */
#define DEEPEST 1000

const struct project *projects_get(store_t *store, const char *name)
{
    struct project *project = NULL;

    if (!store->projects)
        store->projects = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    if (!name || g_hash_table_lookup_extended(store->projects, name, NULL, (void **)&project))
        return project;
    sql_t *row =
        sql_start(store, "SELECT parent, description, is_active FROM projects WHERE name = ?", "t", name);
    name = store_keep(store, name);
    while (sql_row(store, row)) {
        project = g_new(struct project, 1);
        *project =
            (struct project){ name, sql_text(store, row, 0), sql_text(store, row, 1), sql_integer(row, 2) };
    }
    g_hash_table_insert(store->projects, (void *)name, project);
    return project;
}

static void add_spelling(store_t *store, const char *name)
{
    char *lower = g_ascii_strdown(name, -1);

    g_hash_table_insert(store->spellings, lower,
                        (void *)(g_hash_table_contains(store->spellings, lower) ? "" : name));
}

const struct project *projects_find(store_t *store, const char *name)
{
    const struct project *project = projects_get(store, name);

    if (project || !name)
        return project;
    if (!store->spellings) {
        g_autoptr(GPtrArray) names = projects_names(store);
        store->spellings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (size_t i = 0; i < names->len; i++)
            add_spelling(store, names->pdata[i]);
    }
    if (g_hash_table_size(store->spellings) == 0)
        return NULL;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    project = projects_get(store, lower);
    return project ? project : projects_get(store, g_hash_table_lookup(store->spellings, lower));
}

const struct project *projects_parent(store_t *store, const struct project *project)
{
    return projects_get(store, project->parent);
}

bool projects_is_within(store_t *store, const char *name, const char *ancestor)
{
    for (int depth = 0; name && depth < DEEPEST; depth++) {
        if (strcmp(name, ancestor) == 0)
            return true;
        const struct project *project = projects_get(store, name);
        name = project ? project->parent : NULL;
    }
    return false;
}

void projects_save(store_t *store, const struct project *project)
{
    struct project copy = { store_keep(store, project->name), store_keep(store, project->parent),
                            store_keep(store, project->description), project->is_active };
    struct project *cached = (struct project *)projects_get(store, copy.name);

    sql_run(store,
            "INSERT INTO projects VALUES (?1, ?2, ?3, ?4) ON CONFLICT (name)"
            "  DO UPDATE SET parent = ?2, description = ?3, is_active = ?4",
            "ttti", copy.name, copy.parent, copy.description, (int64_t)copy.is_active);
    if (cached)
        *cached = copy;
    else
        g_hash_table_remove(store->projects, copy.name);
    if (!cached && store->spellings)
        add_spelling(store, copy.name);
}

static GPtrArray *texts_of(store_t *store, sql_t *rows)
{
    GPtrArray *texts = g_ptr_array_new();

    while (sql_row(store, rows))
        g_ptr_array_add(texts, (void *)sql_text(store, rows, 0));
    return texts;
}

GPtrArray *projects_names(store_t *store)
{
    return texts_of(store, sql_start(store, "SELECT name FROM projects ORDER BY name", ""));
}

GPtrArray *projects_of_user(store_t *store, const char *user)
{
    return texts_of(store, sql_start(store,
                                     "SELECT DISTINCT project FROM members WHERE user IN (?, '" ANYONE
                                     "') ORDER BY project",
                                     "t", user));
}

GPtrArray *projects_people(store_t *store, const char *project, bool managers)
{
    return texts_of(store,
                    sql_start(store, "SELECT user FROM members WHERE project = ? AND role >= ? ORDER BY user",
                              "ti", project, (int64_t)(managers ? ROLE_MANAGER : ROLE_MEMBER)));
}

GPtrArray *projects_default_for(store_t *store, const char *project)
{
    return texts_of(store, sql_start(store,
                                     "SELECT user || coalesce('@' || nullif(cluster, ''), '') FROM defaults "
                                     "WHERE project = ? ORDER BY 1",
                                     "t", project));
}

GPtrArray *projects_shares(store_t *store, const char *project)
{
    return texts_of(store, sql_start(store,
                                     "SELECT coalesce(nullif(cluster, '') || '=', '') || share FROM shares "
                                     "WHERE project = ? ORDER BY cluster",
                                     "t", project));
}

enum role projects_role(store_t *store, const char *project, const char *user)
{
    int64_t role =
        sql_number(store, "SELECT max(role) FROM members WHERE project = ? AND user IN (?, '" ANYONE "')",
                   "tt", project, user);

    return is_known(role) ? (enum role)role : ROLE_NONE;
}

void projects_set_role(store_t *store, const char *project, const char *user, enum role role)
{
    if (role != ROLE_NONE) {
        sql_run(store,
                "INSERT INTO members VALUES (?1, ?2, ?3) ON CONFLICT (project, user) DO UPDATE SET role = ?3",
                "tti", project, user, (int64_t)role);
        return;
    }
    sql_run(store, "DELETE FROM members WHERE project = ? AND user = ?", "tt", project, user);
    sql_run(store, "DELETE FROM defaults WHERE project = ? AND user = ?", "tt", project, user);
}

const char *projects_default(store_t *store, const char *user, const char *cluster)
{
    return sql_first_text(
        store,
        sql_start(store,
                  "SELECT project FROM defaults WHERE user = ? AND cluster IN (?, '') ORDER BY cluster DESC",
                  "tt", user, cluster));
}

void projects_set_default(store_t *store, const char *user, const char *cluster, const char *project)
{
    sql_run(store,
            "INSERT INTO defaults VALUES (?1, coalesce(?2, ''), ?3) ON CONFLICT (user, cluster) DO UPDATE "
            "SET project = ?3",
            "ttt", user, cluster, project);
}

const char *projects_share(store_t *store, const char *project, const char *cluster)
{
    return sql_first_text(
        store,
        sql_start(store,
                  "SELECT share FROM shares WHERE project = ? AND cluster IN (?, '') ORDER BY cluster DESC",
                  "tt", project, cluster));
}

void projects_set_share(store_t *store, const char *project, const char *cluster, const char *share)
{
    if (share)
        sql_run(store,
                "INSERT INTO shares VALUES (?1, coalesce(?2, ''), ?3) ON CONFLICT (project, cluster) DO "
                "UPDATE SET share = ?3",
                "ttt", project, cluster, share);
    else
        sql_run(store, "DELETE FROM shares WHERE project = ? AND cluster = coalesce(?, '')", "tt", project,
                cluster);
}

void limits_set(store_t *store, const struct limit *limit)
{
    sql_run(store,
            limit->value ? "INSERT INTO limits VALUES (coalesce(?1, ''), coalesce(?2, ''), ?3, ?4)"
                           "  ON CONFLICT (project, user, name) DO UPDATE SET value = ?4"
                         : "DELETE FROM limits WHERE project = coalesce(?, '') AND user = coalesce(?, '') "
                           "AND name = ? AND ? IS NULL",
            "tttt", limit->project, limit->user, limit->name, limit->value);
}

static GArray *limits_of(store_t *store, sql_t *rows)
{
    GArray *limits = g_array_new(FALSE, FALSE, sizeof(struct limit));

    while (sql_row(store, rows)) {
        struct limit limit = { sql_text(store, rows, 0), sql_text(store, rows, 1), sql_text(store, rows, 2),
                               sql_text(store, rows, 3) };
        g_array_append_val(limits, limit);
    }
    return limits;
}

GArray *limits_binding(store_t *store, const char *project, const char *user)
{
    return limits_of(
        store,
        sql_start(
            store,
            "SELECT * FROM limits WHERE project = coalesce(?, '') AND user IN (?, '') ORDER BY user, name",
            "tt", project, user));
}

GArray *limits_all(store_t *store)
{
    return limits_of(store, sql_start(store, "SELECT * FROM limits ORDER BY project, user, name", ""));
}
