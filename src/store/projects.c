#include "store/projects.h"

#include "db/attachment.h"
#include "db/sql.h"

#include <string.h>

/* Deeper than any real tree; it only keeps a damaged one from looping. */
#define DEEPEST 1000

/* A transaction that has asked for so many single rows of a table is better off reading them all at once. */
#define MANY_LOOKUPS 64

/* What a transaction has read of the tables `projects`, `members` and `defaults`. */
struct project_cache {
    GHashTable *by_name;   /* with NULL for one that is not there */
    GHashTable *spellings; /* by a name in lower case: the project's own, or "" if several have it */
    GHashTable *roles;     /* by user or ANYONE: a table of all their roles, by project */
    GHashTable
        *defaults; /* by user: a table of their default projects, by cluster; NULL until all are read */
    size_t project_lookups, role_lookups, default_lookups;
};

static GHashTable *new_table_of_tables(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
}

static void init_cache(G_GNUC_UNUSED store_t *store, void *state)
{
    struct project_cache *cache = state;

    cache->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    cache->roles = new_table_of_tables();
}

static void clear_cache(void *state)
{
    struct project_cache *cache = state;

    g_hash_table_unref(cache->by_name);
    g_clear_pointer(&cache->spellings, g_hash_table_unref);
    g_hash_table_unref(cache->roles);
    g_clear_pointer(&cache->defaults, g_hash_table_unref);
}

static const struct attachment_type cache_type = { .size = sizeof(struct project_cache),
                                                   .init = init_cache,
                                                   .clear = clear_cache };

#define SELECT_PROJECTS "SELECT name, parent, description, is_active FROM projects"

/* A project that is there already keeps its address, since somebody may hold that. */
static void cache_project(const struct project_cache *cache, struct project project)
{
    struct project *cached = g_hash_table_lookup(cache->by_name, project.name);

    if (!cached) {
        cached = g_new(struct project, 1);
        g_hash_table_insert(cache->by_name, (void *)project.name, cached);
    }
    *cached = project;
}

static void cache_rows(store_t *store, const struct project_cache *cache, sql_t *rows)
{
    while (sql_row(store, rows))
        cache_project(cache, (struct project){ .name = store_keep(store, sql_lent_text(rows, 0)),
                                               .parent = sql_text(store, rows, 1),
                                               .description = sql_text(store, rows, 2),
                                               .is_active = sql_integer(rows, 3) });
}

const struct project *projects_get(store_t *store, const char *name)
{
    struct project_cache *cache = attachment_get(store, &cache_type);
    struct project *project = NULL;
    bool has_all = cache->project_lookups == MANY_LOOKUPS;

    if (!name || g_hash_table_lookup_extended(cache->by_name, name, NULL, (void **)&project) || has_all)
        return project;
    name = store_keep(store, name);
    g_hash_table_insert(cache->by_name, (void *)name, NULL);
    cache->project_lookups++;
    if (cache->project_lookups == MANY_LOOKUPS)
        cache_rows(store, cache, sql_start(store, SELECT_PROJECTS));
    else
        cache_rows(store, cache, sql_start(store, SELECT_PROJECTS " WHERE name = $1", name));
    return g_hash_table_lookup(cache->by_name, name);
}

static void add_spelling(GHashTable *spellings, const char *name)
{
    char *lower = g_ascii_strdown(name, -1);
    const char *meaning = g_hash_table_contains(spellings, lower) ? "" : name;

    g_hash_table_insert(spellings, lower, (void *)meaning);
}

const struct project *projects_find(store_t *store, const char *name)
{
    const struct project *project = projects_get(store, name);

    if (project || !name)
        return project;
    struct project_cache *cache = attachment_get(store, &cache_type);
    if (!cache->spellings) {
        g_autoptr(GPtrArray) names = projects_names(store);
        cache->spellings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (size_t i = 0; i < names->len; i++)
            add_spelling(cache->spellings, names->pdata[i]);
    }
    if (g_hash_table_size(cache->spellings) == 0)
        return NULL;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    project = projects_get(store, lower);
    return project ? project : projects_get(store, g_hash_table_lookup(cache->spellings, lower));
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
    const struct project_cache *cache = attachment_get(store, &cache_type);
    const struct project copy = { .name = store_keep(store, project->name),
                                  .parent = store_keep(store, project->parent),
                                  .description = store_keep(store, project->description),
                                  .is_active = project->is_active };
    bool is_new = !projects_get(store, copy.name);

    sql_run(store,
            "INSERT INTO projects (name, parent, description, is_active) VALUES ($1, $2, $3, $4)"
            " ON CONFLICT (name) DO UPDATE SET parent = $2, description = $3, is_active = $4",
            copy.name, copy.parent, copy.description, copy.is_active);
    cache_project(cache, copy);
    if (is_new && cache->spellings)
        add_spelling(cache->spellings, copy.name);
}

static GPtrArray *collect_texts(store_t *store, sql_t *rows)
{
    GPtrArray *texts = g_ptr_array_new();

    while (sql_row(store, rows))
        g_ptr_array_add(texts, (void *)sql_text(store, rows, 0));
    return texts;
}

bool projects_exist(store_t *store)
{
    return sql_exists(store, "SELECT 1 FROM projects LIMIT 1");
}

GPtrArray *projects_names(store_t *store)
{
    return collect_texts(store, sql_start(store, "SELECT name FROM projects ORDER BY name"));
}

GPtrArray *projects_of_user(store_t *store, const char *user)
{
    sql_t *rows =
        sql_start(store, "SELECT DISTINCT project FROM members WHERE \"user\" IN ($1, $2) ORDER BY project",
                  user, ANYONE);

    return collect_texts(store, rows);
}

GPtrArray *projects_people(store_t *store, const char *project, bool managers)
{
    sql_t *rows =
        sql_start(store, "SELECT \"user\" FROM members WHERE project = $1 AND role >= $2 ORDER BY 1", project,
                  managers ? ROLE_MANAGER : ROLE_MEMBER);

    return collect_texts(store, rows);
}

GPtrArray *projects_confirmed_members(store_t *store, const char *project)
{
    sql_t *rows = sql_start(
        store, "SELECT \"user\" FROM members WHERE project = $1 AND is_confirmed = 1 ORDER BY 1", project);

    return collect_texts(store, rows);
}

void projects_mark_unconfirmed(store_t *store, const char *project, const char *user)
{
    sql_run(store, "UPDATE members SET is_confirmed = 0 WHERE project = $1 AND \"user\" = $2", project, user);
}

GPtrArray *projects_default_for(store_t *store, const char *project)
{
    sql_t *rows = sql_start(store,
                            "SELECT \"user\" || coalesce('@' || nullif(cluster, ''), '') FROM defaults"
                            " WHERE project = $1 ORDER BY 1",
                            project);

    return collect_texts(store, rows);
}

GPtrArray *projects_shares(store_t *store, const char *project)
{
    sql_t *rows = sql_start(store,
                            "SELECT coalesce(nullif(cluster, '') || '=', '') || share FROM shares"
                            " WHERE project = $1 ORDER BY cluster",
                            project);

    return collect_texts(store, rows);
}

/* Returns the role that just this name has, and reads all its roles if that has not been done. */
static enum role cached_role(store_t *store, const struct project_cache *cache, const char *project,
                             const char *user)
{
    GHashTable *roles = g_hash_table_lookup(cache->roles, user);

    if (!roles) {
        roles = g_hash_table_new(g_str_hash, g_str_equal);
        g_hash_table_insert(cache->roles, (void *)store_keep(store, user), roles);
        sql_t *rows = sql_start(store, "SELECT project, role FROM members WHERE \"user\" = $1", user);
        while (sql_row(store, rows))
            g_hash_table_insert(roles, (void *)store_keep(store, sql_lent_text(rows, 0)),
                                GINT_TO_POINTER(sql_integer(rows, 1)));
    }
    return GPOINTER_TO_INT(g_hash_table_lookup(roles, project));
}

enum role projects_role(store_t *store, const char *project, const char *user)
{
    struct project_cache *cache = attachment_get(store, &cache_type);

    cache->role_lookups++;
    if (project && user && cache->role_lookups > MANY_LOOKUPS) {
        enum role own = cached_role(store, cache, project, user);
        enum role anyones = cached_role(store, cache, project, ANYONE);
        return MAX(own, anyones);
    }
    int64_t role =
        sql_number(store, "SELECT max(role) FROM members WHERE project = $1 AND \"user\" IN ($2, $3)",
                   project, user, ANYONE);
    return is_known(role) ? (enum role)role : ROLE_NONE;
}

bool projects_have_manager(store_t *store, const char *user)
{
    return sql_exists(store, "SELECT 1 FROM members WHERE \"user\" IN ($1, $2) AND role = $3 LIMIT 1", user,
                      ANYONE, ROLE_MANAGER);
}

void projects_forget(store_t *store)
{
    attachment_drop(store, &cache_type);
}

void projects_forget_defaults(store_t *store)
{
    struct project_cache *cache = attachment_get(store, &cache_type);

    g_clear_pointer(&cache->defaults, g_hash_table_unref);
    cache->default_lookups = 0;
}

void projects_set_role(store_t *store, const char *project, const char *user, enum role role)
{
    const struct project_cache *cache = attachment_get(store, &cache_type);
    GHashTable *roles = g_hash_table_lookup(cache->roles, user);

    if (roles)
        g_hash_table_insert(roles, (void *)store_keep(store, project), GINT_TO_POINTER(role));
    if (role == ROLE_NONE) {
        sql_run(store, "DELETE FROM members WHERE project = $1 AND \"user\" = $2", project, user);
        projects_forget_defaults(store);
        sql_run(store, "DELETE FROM defaults WHERE project = $1 AND \"user\" = $2", project, user);
        return;
    }
    sql_run(store,
            "INSERT INTO members (project, \"user\", role) VALUES ($1, $2, $3)"
            " ON CONFLICT (project, \"user\") DO UPDATE SET role = $3, is_confirmed = 1",
            project, user, role);
}

/* In a key, an empty text stands for any. */
static const char *or_any(const char *name)
{
    return name ? name : "";
}

static GHashTable *read_defaults(store_t *store)
{
    GHashTable *by_user = new_table_of_tables();
    sql_t *rows = sql_start(store, "SELECT \"user\", cluster, project FROM defaults");

    while (sql_row(store, rows)) {
        const char *user = or_any(sql_text(store, rows, 0));
        if (!g_hash_table_contains(by_user, user))
            g_hash_table_insert(by_user, (void *)user, g_hash_table_new(g_str_hash, g_str_equal));
        g_hash_table_insert(g_hash_table_lookup(by_user, user), (void *)or_any(sql_text(store, rows, 1)),
                            (void *)sql_text(store, rows, 2));
    }
    return by_user;
}

static const char *cached_default(const struct project_cache *cache, const char *user, const char *cluster)
{
    GHashTable *by_cluster = user ? g_hash_table_lookup(cache->defaults, user) : NULL;

    if (!by_cluster)
        return NULL;
    const char *project = g_hash_table_lookup(by_cluster, or_any(cluster));
    return project ? project : g_hash_table_lookup(by_cluster, or_any(NULL));
}

const char *projects_default(store_t *store, const char *user, const char *cluster)
{
    struct project_cache *cache = attachment_get(store, &cache_type);

    cache->default_lookups++;
    if (cache->default_lookups == MANY_LOOKUPS)
        cache->defaults = read_defaults(store);
    if (cache->defaults)
        return cached_default(cache, user, cluster);
    return sql_one_text(
        store,
        "SELECT project FROM defaults WHERE \"user\" = $1 AND cluster IN ($2, '') ORDER BY cluster DESC",
        user, cluster);
}

void projects_set_default(store_t *store, const char *user, const char *cluster, const char *project)
{
    projects_forget_defaults(store);
    sql_run(store,
            "INSERT INTO defaults (\"user\", cluster, project) VALUES ($1, $2, $3)"
            " ON CONFLICT (\"user\", cluster) DO UPDATE SET project = $3",
            user, or_any(cluster), project);
}

const char *projects_share(store_t *store, const char *project, const char *cluster)
{
    return sql_one_text(
        store, "SELECT share FROM shares WHERE project = $1 AND cluster IN ($2, '') ORDER BY cluster DESC",
        project, cluster);
}

void projects_set_share(store_t *store, const char *project, const char *cluster, const char *share)
{
    if (share)
        sql_run(store,
                "INSERT INTO shares (project, cluster, share) VALUES ($1, $2, $3)"
                " ON CONFLICT (project, cluster) DO UPDATE SET share = $3",
                project, or_any(cluster), share);
    else
        sql_run(store, "DELETE FROM shares WHERE project = $1 AND cluster = $2", project, or_any(cluster));
}

void limits_set(store_t *store, const struct limit *limit)
{
    const char *project = or_any(limit->project), *user = or_any(limit->user);

    if (limit->value)
        sql_run(store,
                "INSERT INTO limits (project, \"user\", name, set_in, value) VALUES ($1, $2, $3, $4, $5)"
                " ON CONFLICT (project, \"user\", name, set_in) DO UPDATE SET value = $5",
                project, user, limit->name, or_any(limit->set_in), limit->value);
    else
        sql_run(store,
                "DELETE FROM limits WHERE project = $1 AND \"user\" = $2 AND name = $3 AND set_in = $4",
                project, user, limit->name, or_any(limit->set_in));
}

#define SELECT_LIMITS "SELECT project, \"user\", name, value, set_in FROM limits"
#define IN_ORDER " ORDER BY project, \"user\", name, set_in"

static GArray *collect_limits(store_t *store, sql_t *rows)
{
    GArray *limits = g_array_new(FALSE, FALSE, sizeof(struct limit));

    while (sql_row(store, rows)) {
        struct limit limit = { .project = sql_text(store, rows, 0),
                               .user = sql_text(store, rows, 1),
                               .name = sql_text(store, rows, 2),
                               .value = sql_text(store, rows, 3),
                               .set_in = sql_text(store, rows, 4) };
        g_array_append_val(limits, limit);
    }
    return limits;
}

GArray *limits_binding(store_t *store, const char *project, const char *user)
{
    sql_t *rows = sql_start(store, SELECT_LIMITS " WHERE project = $1 AND \"user\" IN ($2, '')" IN_ORDER,
                            or_any(project), user);

    return collect_limits(store, rows);
}

GArray *limits_of_user(store_t *store, const char *user)
{
    return collect_limits(store,
                          sql_start(store, SELECT_LIMITS " WHERE \"user\" = nullif($1, '')" IN_ORDER, user));
}

GArray *limits_all(store_t *store)
{
    return collect_limits(store, sql_start(store, SELECT_LIMITS IN_ORDER));
}
