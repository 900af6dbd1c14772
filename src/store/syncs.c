#include "store/syncs.h"

#include "db/sql.h"
#include "store/clusters.h"
#include "store/imports.h"

#include <time.h>

char *syncs_label(const char *cluster)
{
    return g_strconcat("sync ", cluster, NULL);
}

bool syncs_find(store_t *store, const char *cluster, struct bookmark *bookmark, int64_t *synced)
{
    sql_t *row = sql_start(store,
                           "SELECT since, until, files, coalesce(synced, -1) FROM syncs"
                           "  JOIN loads ON load = loads.id WHERE cluster = ?",
                           "t", cluster);

    if (!sql_row(store, row))
        return false;
    *bookmark =
        (struct bookmark){ sql_integer(row, 0), sql_integer(row, 1), g_strdup(sql_lent_text(row, 2)) };
    *synced = sql_integer(row, 3);
    sql_reset(row);
    return true;
}

char *syncs_scheduler(store_t *store, const char *cluster)
{
    sql_t *row = sql_start(store, "SELECT scheduler FROM syncs WHERE cluster = ?", "t", cluster);
    char *name = sql_row(store, row) ? g_strdup(sql_lent_text(row, 0)) : NULL;

    sql_reset(row);
    return name;
}

void syncs_save(store_t *store, const char *cluster, const char *scheduler, const struct bookmark *bookmark)
{
    g_autofree char *label = syncs_label(cluster);
    int64_t load = imports_standing_load(store, label, time(NULL));

    sql_run(store,
            "INSERT INTO syncs VALUES (?1, ?2, ?3, ?4, ?5, ?6, NULL)"
            "  ON CONFLICT (cluster) DO UPDATE SET load = ?3, since = ?4, until = ?5, files = ?6",
            "ttiiit", cluster, scheduler, load, bookmark->since, bookmark->until, bookmark->files);
}

void syncs_note_queue(store_t *store, const char *cluster, int64_t synced)
{
    sql_run(store, "UPDATE syncs SET synced = ? WHERE cluster = ?", "it", synced, cluster);
}

bool syncs_has_held(store_t *store, const char *cluster, const char *handle, int64_t submit)
{
    return is_known(sql_number(store, "SELECT 1 FROM held_jobs WHERE cluster = ? AND job = ? AND submit = ?",
                               "tti", cluster, handle, submit));
}

void syncs_note_hold(store_t *store, const char *cluster, const char *handle, int64_t submit, int64_t seen)
{
    sql_run(store,
            "INSERT INTO held_jobs VALUES (?1, ?2, ?3, ?4) ON CONFLICT (cluster, job) DO UPDATE SET submit = "
            "?3, seen = ?4",
            "ttii", cluster, handle, submit, seen);
}

void syncs_forget_hold(store_t *store, const char *cluster, const char *handle)
{
    sql_run(store, "DELETE FROM held_jobs WHERE cluster = ? AND job = ?", "tt", cluster, handle);
}

void syncs_forget_holds_unseen_since(store_t *store, const char *cluster, int64_t since)
{
    sql_run(store, "DELETE FROM held_jobs WHERE cluster = ? AND seen < ?", "ti", cluster, since);
}

void syncs_read_unfinished(store_t *store, const char *cluster, run_visit_fn visit, void *data)
{
    g_autofree bool *wanted = clusters_profiles(store, cluster);

    runs_read(store, &(struct run_query){ { LAST_TIME, LAST_TIME + 1 }, wanted, UNKNOWN }, visit, data);
}

void syncs_remove_run(store_t *store, const struct stored_run *stored)
{
    runs_remove(store, stored);
    sql_run(store, "DELETE FROM claims WHERE job = ? AND run = ? AND payer IS NULL", "ii", stored->run.job,
            stored->id);
    sql_run(store, "UPDATE claims SET run = NULL WHERE job = ? AND run = ?", "ii", stored->run.job,
            stored->id);
    /* A later run may get its id, and an undo must not put this one's past in that one's place. */
    for (int64_t load = stored->load, earlier; is_known(load); load = earlier) {
        earlier = sql_number(store, "SELECT load FROM replaced WHERE by_load = ? AND id = ?", "ii", load,
                             stored->id);
        sql_run(store, "DELETE FROM replaced WHERE by_load = ? AND id = ?", "ii", load, stored->id);
    }
}
