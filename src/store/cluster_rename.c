/* Gives all that a store has of one cluster to another name. */
#include "store/clusters.h"

#include "codec/pack.h"
#include "db/sql.h"
#include "model/match.h"
#include "store/agents.h"
#include "store/cluster_names.h"
#include "store/job_series.h"
#include "store/proc_blocks.h"
#include "store/profiles.h"
#include "store/syncs.h"
#include "store/tokens.h"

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
    runs_find_near(search->store, &stored->run, search->found);
    for (size_t i = 0; i < search->found->len && search->first_twin->len == 0; i++) {
        const struct run *other = &g_array_index(search->found, struct stored_run, i).run;
        if (g_strcmp0(other->cluster, search->other_cluster) != 0 || other->state == STATE_STEPS_ONLY ||
            !match_id(&stored->run, other))
            continue;
        struct run renamed = stored->run;
        renamed.cluster = other->cluster;
        if (match_attempt(&renamed, other) || match_near_duplicate(&renamed, other) != NEAR_DUPLICATE_NONE)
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
        YIELD("defaults", "user", "?1", "?2"),
        YIELD("shares", "project", "?1", "?2"),
        YIELD("vouched_times", "load", "?1", "?2"),
        RENAME("vouched_times"),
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

bool clusters_move(store_t *store, const char *old_name, const char *new_name, GError **error)
{
    if (!hosts_rename_cluster(store, old_name, new_name, error))
        return false;
    stored_series_rename_cluster(store, old_name, new_name);
    rename_rows(store, old_name, new_name);
    rename_standing_import(store, old_name, new_name);
    agents_rename_cluster(store, old_name, new_name);
    sql_run(store, "UPDATE tokens SET name = ?2 WHERE name = ?1 AND kind = ?3", "tti", old_name, new_name,
            (int64_t)TOKEN_CLUSTER);
    return true;
}

bool clusters_rename(store_t *store, const char *old_name, const char *new_name, GError **error)
{
    /* Settings under two spellings of one name were always meant for one cluster. */
    bool is_respelling = g_ascii_strcasecmp(old_name, new_name) == 0;

    if ((!is_respelling && !check_settings(store, old_name, new_name, error)) ||
        !check_for_twins(store, old_name, new_name, error) ||
        !clusters_move(store, old_name, new_name, error))
        return false;
    rename_profiles(store, old_name, new_name);
    cluster_names_enrol(store, old_name);
    cluster_names_redirect(store, old_name, new_name);
    return true;
}
