#include "store/cluster_rename.h"

#include "db/sql.h"
#include "model/match.h"
#include "store/cluster_names.h"
#include "store/clusters.h"
#include "store/job_series.h"
#include "store/proc_blocks.h"
#include "store/profiles.h"
#include "store/projects.h"
#include "store/syncs.h"
#include "store/tokens.h"

struct duplicate_search {
    store_t *store;
    const char *other_cluster;
    GArray *found;
    GString *duplicate; /* the job id of the first */
};

static void look_for_duplicate(const struct stored_run *stored, void *data)
{
    struct duplicate_search *search = data;

    if (search->duplicate->len > 0)
        return;
    runs_find_near(search->store, &stored->run, search->found);
    for (size_t i = 0; i < search->found->len; i++) {
        const struct run *other = &g_array_index(search->found, struct stored_run, i).run;
        if (g_strcmp0(other->cluster, search->other_cluster) != 0 || other->state == STATE_STEPS_ONLY ||
            !match_id(&stored->run, other))
            continue;
        struct run renamed = stored->run;
        renamed.cluster = other->cluster;
        if (match_attempt(&renamed, other) || match_near_duplicate(&renamed, other) != NEAR_DUPLICATE_NONE) {
            run_append_id(search->duplicate, other);
            return;
        }
    }
}

static bool check_for_duplicates(store_t *store, const char *old_name, const char *new_name, GError **error)
{
    g_autofree bool *wanted = clusters_profiles(store, old_name);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    g_autoptr(GString) duplicate = g_string_new(NULL);
    struct duplicate_search search = {
        .store = store, .other_cluster = new_name, .found = found, .duplicate = duplicate
    };
    struct run_query query = run_query_all();

    query.wanted = wanted;
    runs_read(store, &query, look_for_duplicate, &search);
    if (duplicate->len > 0)
        return fail(
            error, ERROR_CONFLICT,
            "job %s is stored under both \"%s\" and \"%s\", and would count twice; take one of the two "
            "imports back with `import --undo`",
            duplicate->str, old_name, new_name);
    return true;
}

static bool check_settings(store_t *store, const char *old_name, const char *new_name, GError **error)
{
    static const struct {
        const char *what, *query;
    } clashes[] = {
        { "rates of their own", "SELECT 1 FROM rates a, rates b WHERE a.cluster = $1 AND b.cluster = $2" },
        { "different default projects for one user",
          "SELECT 1 FROM defaults a JOIN defaults b USING (\"user\")"
          " WHERE a.cluster = $1 AND b.cluster = $2 AND a.project != b.project" },
        { "different shares for one project",
          "SELECT 1 FROM shares a JOIN shares b USING (project)"
          " WHERE a.cluster = $1 AND b.cluster = $2 AND a.share != b.share" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(clashes); i++)
        if (sql_exists(store, clashes[i].query, old_name, new_name))
            return fail(error, ERROR_CONFLICT, "\"%s\" and \"%s\" have %s, so they cannot be merged",
                        old_name, new_name, clashes[i].what);
    return true;
}

/* In these statements, $1 is the old name and $2 the new. */
#define RENAME(table) "UPDATE " table " SET cluster = $2 WHERE cluster = $1"

/* Removes the rows of the cluster `loser` that the cluster `winner` has too, by the rest of their key. */
#define DROP_TWICE(table, key, loser, winner)                                                                \
    "DELETE FROM " table " WHERE cluster = " loser " AND (" key ") IN (SELECT " key " FROM " table           \
    " WHERE cluster = " winner ")"
#define NEW_NAME_WINS(table, key) DROP_TWICE(table, key, "$1", "$2"), RENAME(table)
#define OLD_NAME_WINS(table, key) DROP_TWICE(table, key, "$2", "$1"), RENAME(table)

/* The journal is append-only, so its entries keep the name under which they were made. */
static const char *const renamings[] = {
    NEW_NAME_WINS("accounting_gaps", "host, since"),
    NEW_NAME_WINS("agents", "host"),
    NEW_NAME_WINS("capacities", "\"partition\", is_stated, since"),
    NEW_NAME_WINS("defaults", "\"user\""),
    NEW_NAME_WINS("former_limits", "project, \"user\""),
    NEW_NAME_WINS("made_accounts", "project"),
    NEW_NAME_WINS("shares", "project"),
    NEW_NAME_WINS("syncs", "1"),
    NEW_NAME_WINS("vouched_times", "load"),
    OLD_NAME_WINS("held_jobs", "job"),
    OLD_NAME_WINS("hold_reasons", "job, task"),
    OLD_NAME_WINS("manual_priorities", "job, task"),
    OLD_NAME_WINS("passes", "task"),
    OLD_NAME_WINS("places", "handle"),
    RENAME("claims"),
    RENAME("idle_actions"),
    RENAME("notices"),
    RENAME("members"),
    RENAME("projects"),
    RENAME("rates"),
};

bool clusters_move(store_t *store, const char *old_name, const char *new_name, GError **error)
{
    g_autofree char *old_label = syncs_label(old_name), *new_label = syncs_label(new_name);

    if (!hosts_rename_cluster(store, old_name, new_name, error))
        return false;
    stored_series_rename_cluster(store, old_name, new_name);
    for (size_t i = 0; i < G_N_ELEMENTS(renamings); i++)
        sql_run(store, renamings[i], old_name, new_name);
    projects_forget_defaults(store);
    sql_run(store,
            "UPDATE imports SET logs = $2 WHERE is_standing = 1 AND logs = $1"
            " AND NOT EXISTS (SELECT 1 FROM imports WHERE is_standing = 1 AND logs = $2)",
            old_label, new_label);
    sql_run(store, "UPDATE tokens SET name = $2 WHERE name = $1 AND kind = $3", old_name, new_name,
            TOKEN_CLUSTER);
    return true;
}

static void rename_in_profile(struct run *profile, void *old_and_new)
{
    const char *const *names = old_and_new;

    if (texts_are_same(profile->cluster, names[0]))
        profile->cluster = names[1];
}

bool clusters_rename(store_t *store, const char *old_name, const char *new_name, GError **error)
{
    /* Settings under two spellings of one name were always meant for one cluster. */
    bool is_respelling = g_ascii_strcasecmp(old_name, new_name) == 0;

    if (!is_respelling && !check_settings(store, old_name, new_name, error))
        return false;
    if (!check_for_duplicates(store, old_name, new_name, error))
        return false;
    if (!clusters_move(store, old_name, new_name, error))
        return false;
    profiles_revise(store, rename_in_profile, (const char *[]){ old_name, new_name });
    cluster_names_enrol(store, old_name);
    cluster_names_redirect(store, old_name, new_name);
    return true;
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
        return cluster_names_save(store, known, scheduler);
    if (clusters_move(store, known, spelling, NULL))
        cluster_names_forget(store, known);
    return cluster_names_save(store, spelling, scheduler);
}
