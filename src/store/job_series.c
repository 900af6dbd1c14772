#include "store/job_series.h"

#include "codec/job_series_pack.h"
#include "model/job_series_match.h"
#include "store/cluster_names.h"
#include "store/runs.h"

#include <string.h>

#define MOST_PENDING_STRETCHES 16

#define SELECT_TRACKS "SELECT detail, cluster FROM tracks "
#define SELECT_OPEN_TRACKS "SELECT tracks, cluster FROM sampled_nodes "
#define ENDED_BEFORE "is_open = 0 AND last_ms < ?"
#define ONE_JOB_ON_NODE "job = ?1 AND task = ?2 AND cluster = ?3 AND host = ?4 AND uid = ?5"
#define JOB_ON_NODE(track) (track)->job, (track)->task, (track)->cluster, (track)->host, (track)->uid

/* Its first two columns are tracks and their cluster, which may have been renamed since. False if it has
 * none. */
static bool read_row(store_t *store, sql_t *row, GPtrArray *tracks)
{
    size_t before = tracks->len;

    if (!unpack_tracks(sql_bytes(row, 0), tracks))
        sql_note_damage(store);
    for (size_t i = before; i < tracks->len; i++)
        set_text(&((track_t *)tracks->pdata[i])->cluster, sql_lent_text(row, 1));
    return tracks->len > before;
}

static GPtrArray *collect(store_t *store, sql_t *rows)
{
    GPtrArray *tracks = track_list_new();

    while (sql_row(store, rows))
        read_row(store, rows, tracks);
    return tracks;
}

void histories_read_node(store_t *store, struct sampled_node *node)
{
    sql_t *row = sql_start(store,
                           "SELECT tracks, cluster, last_ms, watched_since_ms FROM sampled_nodes"
                           "  WHERE cluster = ? AND host = ?",
                           "tt", node->cluster, node->host);

    node->open = track_list_new();
    node->last_ms = node->watched_since_ms = UNKNOWN;
    while (sql_row(store, row)) {
        read_row(store, row, node->open);
        node->last_ms = sql_integer(row, 2);
        node->watched_since_ms = sql_integer(row, 3);
    }
}

static void prepend_stretches(track_t *track, const track_t *saved)
{
    const struct stretch *last =
        saved->stretches->len ? track_stretch(saved, saved->stretches->len - 1) : NULL;
    struct stretch *first = track->stretches->len ? track_stretch(track, 0) : NULL;

    /* The first sample after a gap stands for a whole interval, which may be more than has passed. */
    if (last && first)
        first->span_ms = MIN(first->span_ms, first->until_ms - last->until_ms);
    g_array_prepend_vals(track->stretches, saved->stretches->data, saved->stretches->len);
}

/* False if a row was there already and `replaces` is not set. */
static bool write_row(store_t *store, const track_t *track, bool is_open, bool replaces)
{
    g_autoptr(GString) packed = g_string_new(NULL);

    pack_track(packed, track);
    struct bytes detail = bytes_of(packed);
    return sql_change(
               store,
               "INSERT INTO tracks (job, task, cluster, host, uid, first_ms, last_ms, is_open, gpus, detail)"
               "  VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)"
               "  ON CONFLICT (job, task, cluster, host, uid, first_ms) DO UPDATE SET last_ms = ?7,"
               "  is_open = ?8, gpus = ?9, detail = ?10 WHERE ?11 = 1",
               "iittiiiiibi", JOB_ON_NODE(track), track->first_ms, track->last_ms, (int64_t)is_open,
               track->most_gpus, &detail, (int64_t)replaces) > 0;
}

/* Moves the track's stretches to its own row. */
static void save(store_t *store, track_t *track, bool is_open)
{
    g_autoptr(GPtrArray) saved =
        collect(store, sql_start(store, SELECT_TRACKS "WHERE " ONE_JOB_ON_NODE " AND first_ms = ?6", "iittii",
                                 JOB_ON_NODE(track), track->first_ms));

    if (saved->len > 0)
        prepend_stretches(track, saved->pdata[0]);
    track_compact(track);
    write_row(store, track, is_open, true);
    g_array_set_size(track->stretches, 0);
}

void histories_open_track(store_t *store, track_t *track)
{
    save(store, track, true);
}

track_t *histories_last_like(store_t *store, const track_t *like)
{
    g_autoptr(GPtrArray) found = collect(
        store, sql_start(store, SELECT_TRACKS "WHERE " ONE_JOB_ON_NODE " ORDER BY first_ms DESC LIMIT 1",
                         "iitti", JOB_ON_NODE(like)));
    track_t *last = found->len ? g_steal_pointer(&found->pdata[0]) : NULL;

    if (last)
        g_array_set_size(last->stretches, 0);
    return last;
}

static bool is_same_track(const track_t *a, const track_t *b)
{
    return a->job == b->job && a->task == b->task && a->uid == b->uid && a->first_ms == b->first_ms;
}

/* Puts what the node's row has of the last of the tracks in its place. */
static void bring_up_to_date(store_t *store, GPtrArray *tracks, struct bytes of_node)
{
    g_autoptr(GPtrArray) open = track_list_new();
    track_t *saved = tracks->pdata[tracks->len - 1];

    if (!unpack_tracks(of_node, open))
        sql_note_damage(store);
    for (size_t i = 0; i < open->len; i++) {
        if (!is_same_track(open->pdata[i], saved))
            continue;
        prepend_stretches(open->pdata[i], saved);
        tracks->pdata[tracks->len - 1] = open->pdata[i];
        open->pdata[i] = saved;
        return;
    }
}

GPtrArray *histories_of_run(store_t *store, const struct run *run)
{
    struct node_id id = node_id_of(run);
    g_autoptr(GPtrArray) tracks = track_list_new(), last = NULL;
    int64_t until_ms = (run_span(run).until + MINUTE) * 1000;

    if (!run->cluster)
        last = collect(store, sql_start(store,
                                        SELECT_TRACKS "WHERE job = ? AND task IN (?, ?) AND first_ms <= ?"
                                                      "  ORDER BY first_ms DESC LIMIT 1",
                                        "iiii", id.job, id.task, id.other_task, until_ms));
    const char *cluster = last && last->len ? ((const track_t *)last->pdata[0])->cluster : run->cluster;
    sql_t *rows =
        sql_start(store,
                  "SELECT t.detail, t.cluster, n.tracks FROM tracks t LEFT JOIN sampled_nodes n"
                  "  ON t.is_open = 1 AND n.cluster = t.cluster AND n.host = t.host"
                  "  WHERE t.job = ? AND t.task IN (?, ?) AND t.cluster = ? AND t.first_ms <= ?"
                  "  AND (t.is_open = 1 OR t.last_ms >= ?) ORDER BY t.host, t.uid, t.first_ms",
                  "iiitii", id.job, id.task, id.other_task, cluster, until_ms, (run->start - MINUTE) * 1000);
    while (sql_row(store, rows))
        if (read_row(store, rows, tracks))
            bring_up_to_date(store, tracks, sql_bytes(rows, 2));
    return tracks_of_run(tracks, run);
}

bool histories_set_gpu_use(store_t *store, struct run *run)
{
    if (run->gpus <= 0 || !run_has_ended(run) || !run_has_started(run) || !run->cluster)
        return false;
    /* Most imports are of runs from before any agent, and are spared the search. */
    if (!is_known(store->first_sampled_job))
        store->first_sampled_job =
            sql_number(store, "SELECT coalesce(min(job), ?) FROM tracks", "i", INT64_MAX);
    if (node_id_of(run).job < store->first_sampled_job)
        return false;
    g_autoptr(GPtrArray) by_node = histories_of_run(store, run);
    return tracks_set_gpu_use(by_node, run);
}

/* `other_name` is one that the track's cluster also goes by. */
static void settle_runs_with_task(store_t *store, const track_t *track, int64_t task, const char *other_name)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    struct run id;

    run_init(&id);
    id.job = track->job;
    id.task = task;
    id.id_form = is_known(task) ? ID_ARRAY : ID_PLAIN;
    runs_find_by_id(store, &id, found);
    for (size_t i = 0; i < found->len; i++) {
        const struct stored_run *stored = &g_array_index(found, struct stored_run, i);
        struct run run = stored->run;
        if (g_strcmp0(run.cluster, track->cluster) != 0 && g_strcmp0(run.cluster, other_name) != 0)
            continue;
        run.cluster = track->cluster;
        bool has_changed = histories_set_gpu_use(store, &run);
        run.cluster = stored->run.cluster;
        if (has_changed)
            runs_rewrite(store, stored, &run);
    }
}

/* Gives the stored runs that the track may be of their GPU use. */
static void settle_runs(store_t *store, const track_t *track, const char *other_name)
{
    if (track->most_gpus == 0)
        return;
    store->first_sampled_job = UNKNOWN;
    settle_runs_with_task(store, track, track->task, other_name);
    if (track->scheduler == SCHEDULER_GRID_ENGINE && track->task == 1)
        settle_runs_with_task(store, track, UNKNOWN, other_name);
}

/* Reading all of a wide job's tracks for each of them would take for ever, so the last to close does it. */
static bool has_live_sibling(store_t *store, const track_t *track)
{
    return is_known(
        sql_number(store,
                   "SELECT 1 FROM tracks t JOIN sampled_nodes n ON n.cluster = t.cluster AND n.host = t.host"
                   "  WHERE t.job = ? AND t.task = ? AND t.cluster = ? AND t.host != ? AND t.uid = ?"
                   "  AND t.is_open = 1 AND t.gpus > 0 AND t.first_ms <= ? AND n.last_ms >= ? LIMIT 1",
                   "iittiii", JOB_ON_NODE(track), track->last_ms, track->last_ms - track->interval_ms));
}

void histories_write_node(store_t *store, const struct sampled_node *node, const GPtrArray *closed)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    g_autoptr(GPtrArray) saved = g_ptr_array_new();

    for (size_t i = 0; i < closed->len; i++) {
        save(store, closed->pdata[i], false);
        g_ptr_array_add(saved, closed->pdata[i]);
    }
    for (size_t i = 0; i < node->open->len; i++) {
        track_t *track = node->open->pdata[i];
        if (track->stretches->len >= MOST_PENDING_STRETCHES) {
            save(store, track, true);
            g_ptr_array_add(saved, track);
        }
        pack_track(packed, track);
    }
    struct bytes tracks = bytes_of(packed);
    sql_run(store,
            "INSERT INTO sampled_nodes (cluster, host, last_ms, watched_since_ms, tracks) VALUES (?1, ?2, "
            "?3, ?4, ?5)"
            "  ON CONFLICT (cluster, host) DO UPDATE SET last_ms = ?3, watched_since_ms = ?4, tracks = ?5",
            "ttiib", node->cluster, node->host, node->last_ms, node->watched_since_ms, &tracks);
    for (size_t i = 0; i < saved->len; i++) {
        const track_t *track = saved->pdata[i];
        if (track->most_gpus > 0 && !has_live_sibling(store, track))
            settle_runs(store, track, NULL);
    }
}

void histories_read_open(store_t *store, int64_t since_ms, void (*visit)(const track_t *track, void *data),
                         void *data)
{
    sql_t *rows = sql_start(store, SELECT_OPEN_TRACKS "WHERE last_ms >= ?", "i", since_ms);

    while (sql_row(store, rows)) {
        g_autoptr(GPtrArray) open = track_list_new();
        read_row(store, rows, open);
        for (size_t i = 0; i < open->len; i++)
            visit(open->pdata[i], data);
    }
}

/* Of rows of sampled_nodes. The caller takes the tracks out of those. */
static void close_open_tracks(store_t *store, sql_t *rows)
{
    g_autoptr(GPtrArray) open = collect(store, rows);

    for (size_t i = 0; i < open->len; i++)
        save(store, open->pdata[i], false);
}

/* A job's other tracks would only give the same answer again. */
static void settle_cluster(store_t *store, const char *cluster, const char *other_name)
{
    for (int64_t job = UNKNOWN, task = UNKNOWN;;) {
        g_autoptr(GPtrArray) next =
            collect(store, sql_start(store,
                                     SELECT_TRACKS "WHERE (job, task) > (?, ?) AND cluster = ? AND gpus > 0"
                                                   "  ORDER BY job, task LIMIT 1",
                                     "iit", job, task, cluster));
        if (next->len == 0)
            return;
        const track_t *track = next->pdata[0];
        settle_runs(store, track, other_name);
        job = track->job;
        task = track->task;
    }
}

void histories_rename_cluster(store_t *store, const char *old_name, const char *new_name)
{
    static const char *const changes[] = {
        "DELETE FROM sampled_nodes WHERE cluster = ?1 AND host IN (SELECT host FROM sampled_nodes WHERE "
        "cluster = ?2)",
        "UPDATE sampled_nodes SET cluster = ?2, tracks = NULL WHERE cluster = ?1",
        "DELETE FROM tracks WHERE cluster = ?1 AND EXISTS (SELECT 1 FROM tracks t WHERE t.job = tracks.job"
        "  AND t.task = tracks.task AND t.cluster = ?2 AND t.host = tracks.host AND t.uid = tracks.uid"
        "  AND t.first_ms = tracks.first_ms)",
        "UPDATE tracks SET cluster = ?2 WHERE cluster = ?1",
    };

    close_open_tracks(store, sql_start(store, SELECT_OPEN_TRACKS "WHERE cluster = ?", "t", old_name));
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        sql_run(store, changes[i], "tt", old_name, new_name);
    /* The agents and the logs may have used different names until now. */
    settle_cluster(store, new_name, old_name);
}

void histories_list_ended(store_t *store, int64_t before, history_visit_fn visit, void *data)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    sql_t *rows = sql_start(
        store, SELECT_TRACKS "WHERE " ENDED_BEFORE " ORDER BY last_ms, job, task, cluster, host, uid", "i",
        before * 1000);

    while (sql_row(store, rows)) {
        g_autoptr(GPtrArray) tracks = track_list_new();
        if (!read_row(store, rows, tracks))
            continue;
        const track_t *track = tracks->pdata[0];
        pack_track(g_string_truncate(packed, 0), track);
        visit(packed->str, packed->len, track->last_ms / 1000, data);
    }
}

int64_t histories_delete_ended(store_t *store, int64_t before)
{
    int64_t count = sql_change(store, "DELETE FROM tracks WHERE " ENDED_BEFORE, "i", before * 1000);

    close_open_tracks(store, sql_start(store, SELECT_OPEN_TRACKS "WHERE last_ms < ?", "i", before * 1000));
    sql_run(store, "DELETE FROM sampled_nodes WHERE last_ms < ?", "i", before * 1000);
    return count;
}

bool histories_put_back(store_t *store, const char *bytes, size_t length, const char *cluster, bool *is_new,
                        GError **error)
{
    struct bytes rest = { bytes, length };
    g_autoptr(track_t) track = unpack_track(&rest);

    if (!track || rest.length > 0)
        return fail(error, ERROR_INPUT, "a job's history is damaged, or from a newer corehour");
    if (cluster && !g_str_equal(cluster, track->cluster))
        return fail(error, ERROR_FORBIDDEN, "a job's history is of the cluster \"%s\", not \"%s\"",
                    track->cluster, cluster);
    /* The cluster may have been renamed since the archive was written. */
    g_autofree char *archived_as = track->cluster;
    track->cluster = g_strdup(cluster_names_enrol(store, archived_as));
    *is_new = write_row(store, track, false, false);
    if (*is_new)
        settle_runs(store, track, NULL);
    return true;
}
