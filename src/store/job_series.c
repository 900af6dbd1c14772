#include "store/job_series.h"

#include "codec/job_series_pack.h"
#include "db/sql.h"
#include "model/job_series_match.h"
#include "store/cluster_names.h"
#include "store/runs.h"

#include <string.h>

#define MAX_PENDING_BUCKETS 16

#define SELECT_SERIES "SELECT detail, cluster FROM tracks "
#define SELECT_OPEN_SERIES "SELECT tracks, cluster FROM sampled_nodes "
#define ENDED_BEFORE "is_open = 0 AND last_ms < ?"
#define ONE_JOB_ON_NODE "job = ?1 AND task = ?2 AND cluster = ?3 AND host = ?4 AND uid = ?5"
#define JOB_ON_NODE(series) (series)->job, (series)->task, (series)->cluster, (series)->host, (series)->uid

/* Its first two columns are tracks and their cluster, which may have been renamed since. False if it has
 * none. */
static bool read_row(store_t *store, sql_t *row, GPtrArray *series_list)
{
    size_t before = series_list->len;

    if (!unpack_series_list(sql_bytes(row, 0), series_list))
        sql_note_damage(store);
    for (size_t i = before; i < series_list->len; i++)
        set_text(&((job_series_t *)series_list->pdata[i])->cluster, sql_lent_text(row, 1));
    return series_list->len > before;
}

static GPtrArray *collect(store_t *store, sql_t *rows)
{
    GPtrArray *series_list = job_series_list_new();

    while (sql_row(store, rows))
        read_row(store, rows, series_list);
    return series_list;
}

void stored_series_read_node(store_t *store, struct sampled_node *node)
{
    sql_t *row = sql_start(store,
                           "SELECT tracks, cluster, last_ms, watched_since_ms FROM sampled_nodes"
                           "  WHERE cluster = ? AND host = ?",
                           "tt", node->cluster, node->host);

    node->open = job_series_list_new();
    node->last_ms = node->watched_since_ms = UNKNOWN;
    while (sql_row(store, row)) {
        read_row(store, row, node->open);
        node->last_ms = sql_integer(row, 2);
        node->watched_since_ms = sql_integer(row, 3);
    }
}

static void prepend_buckets(job_series_t *series, const job_series_t *saved)
{
    const struct bucket *last = saved->buckets->len ? series_bucket(saved, saved->buckets->len - 1) : NULL;
    struct bucket *first = series->buckets->len ? series_bucket(series, 0) : NULL;

    /* The first sample after a gap stands for a whole interval, which may be more than has passed. */
    if (last && first)
        first->span_ms = MIN(first->span_ms, first->until_ms - last->until_ms);
    g_array_prepend_vals(series->buckets, saved->buckets->data, saved->buckets->len);
}

/* False if a row was there already and `replaces` is not set. */
static bool write_row(store_t *store, const job_series_t *series, bool is_open, bool replaces)
{
    g_autoptr(GString) packed = g_string_new(NULL);

    pack_job_series(packed, series);
    struct bytes detail = bytes_of(packed);
    return sql_change(
               store,
               "INSERT INTO tracks (job, task, cluster, host, uid, first_ms, last_ms, is_open, gpus, detail)"
               "  VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)"
               "  ON CONFLICT (job, task, cluster, host, uid, first_ms) DO UPDATE SET last_ms = ?7,"
               "  is_open = ?8, gpus = ?9, detail = ?10 WHERE ?11 = 1",
               "iittiiiiibi", JOB_ON_NODE(series), series->first_ms, series->last_ms, (int64_t)is_open,
               series->max_gpus, &detail, (int64_t)replaces) > 0;
}

/* Moves the track's stretches to its own row. */
static void save(store_t *store, job_series_t *series, bool is_open)
{
    g_autoptr(GPtrArray) saved =
        collect(store, sql_start(store, SELECT_SERIES "WHERE " ONE_JOB_ON_NODE " AND first_ms = ?6", "iittii",
                                 JOB_ON_NODE(series), series->first_ms));

    if (saved->len > 0)
        prepend_buckets(series, saved->pdata[0]);
    job_series_compact(series);
    write_row(store, series, is_open, true);
    g_array_set_size(series->buckets, 0);
}

void stored_series_open(store_t *store, job_series_t *series)
{
    save(store, series, true);
}

job_series_t *stored_series_last_like(store_t *store, const job_series_t *like)
{
    g_autoptr(GPtrArray) found = collect(
        store, sql_start(store, SELECT_SERIES "WHERE " ONE_JOB_ON_NODE " ORDER BY first_ms DESC LIMIT 1",
                         "iitti", JOB_ON_NODE(like)));
    job_series_t *last = found->len ? g_steal_pointer(&found->pdata[0]) : NULL;

    if (last)
        g_array_set_size(last->buckets, 0);
    return last;
}

static bool is_same_series(const job_series_t *a, const job_series_t *b)
{
    return a->job == b->job && a->task == b->task && a->uid == b->uid && a->first_ms == b->first_ms;
}

/* Puts what the node's row has of the last of the tracks in its place. */
static void bring_up_to_date(store_t *store, GPtrArray *series_list, struct bytes of_node)
{
    g_autoptr(GPtrArray) open = job_series_list_new();
    job_series_t *saved = series_list->pdata[series_list->len - 1];

    if (!unpack_series_list(of_node, open))
        sql_note_damage(store);
    for (size_t i = 0; i < open->len; i++) {
        if (!is_same_series(open->pdata[i], saved))
            continue;
        prepend_buckets(open->pdata[i], saved);
        series_list->pdata[series_list->len - 1] = open->pdata[i];
        open->pdata[i] = saved;
        return;
    }
}

GPtrArray *stored_series_of_run(store_t *store, const struct run *run)
{
    struct node_id id = node_id_of(run);
    g_autoptr(GPtrArray) series_list = job_series_list_new(), last = NULL;
    int64_t until_ms = (run_span(run).until + MINUTE) * 1000;

    if (!run->cluster)
        last = collect(store, sql_start(store,
                                        SELECT_SERIES "WHERE job = ? AND task IN (?, ?) AND first_ms <= ?"
                                                      "  ORDER BY first_ms DESC LIMIT 1",
                                        "iiii", id.job, id.task, id.other_task, until_ms));
    const char *cluster = last && last->len ? ((const job_series_t *)last->pdata[0])->cluster : run->cluster;
    sql_t *rows =
        sql_start(store,
                  "SELECT t.detail, t.cluster, n.tracks FROM tracks t LEFT JOIN sampled_nodes n"
                  "  ON t.is_open = 1 AND n.cluster = t.cluster AND n.host = t.host"
                  "  WHERE t.job = ? AND t.task IN (?, ?) AND t.cluster = ? AND t.first_ms <= ?"
                  "  AND (t.is_open = 1 OR t.last_ms >= ?) ORDER BY t.host, t.uid, t.first_ms",
                  "iiitii", id.job, id.task, id.other_task, cluster, until_ms, (run->start - MINUTE) * 1000);
    while (sql_row(store, rows))
        if (read_row(store, rows, series_list))
            bring_up_to_date(store, series_list, sql_bytes(rows, 2));
    return job_series_list_of_run(series_list, run);
}

bool stored_series_set_gpu_use(store_t *store, struct run *run)
{
    if (run->gpus <= 0 || !run_has_ended(run) || !run_has_started(run) || !run->cluster)
        return false;
    /* Most imports are of runs from before any agent, and are spared the search. */
    if (!is_known(store->first_sampled_job))
        store->first_sampled_job =
            sql_number(store, "SELECT coalesce(min(job), ?) FROM tracks", "i", INT64_MAX);
    if (node_id_of(run).job < store->first_sampled_job)
        return false;
    g_autoptr(GPtrArray) by_node = stored_series_of_run(store, run);
    return job_series_list_set_gpu_use(by_node, run);
}

/* `other_name` is one that the track's cluster also goes by. */
static void settle_runs_with_task(store_t *store, const job_series_t *series, int64_t task,
                                  const char *other_name)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    struct run id;

    run_init(&id);
    id.job = series->job;
    id.task = task;
    id.id_form = is_known(task) ? ID_ARRAY : ID_PLAIN;
    runs_find_by_id(store, &id, found);
    for (size_t i = 0; i < found->len; i++) {
        const struct stored_run *stored = &g_array_index(found, struct stored_run, i);
        struct run run = stored->run;
        if (g_strcmp0(run.cluster, series->cluster) != 0 && g_strcmp0(run.cluster, other_name) != 0)
            continue;
        run.cluster = series->cluster;
        bool has_changed = stored_series_set_gpu_use(store, &run);
        run.cluster = stored->run.cluster;
        if (has_changed)
            runs_rewrite(store, stored, &run);
    }
}

/* Gives the stored runs that the track may be of their GPU use. */
static void settle_runs(store_t *store, const job_series_t *series, const char *other_name)
{
    if (series->max_gpus == 0)
        return;
    store->first_sampled_job = UNKNOWN;
    settle_runs_with_task(store, series, series->task, other_name);
    if (series->scheduler == SCHEDULER_GRID_ENGINE && series->task == 1)
        settle_runs_with_task(store, series, UNKNOWN, other_name);
}

/* Reading all of a wide job's tracks for each of them would take for ever, so the last to close does it. */
static bool has_live_sibling(store_t *store, const job_series_t *series)
{
    return is_known(
        sql_number(store,
                   "SELECT 1 FROM tracks t JOIN sampled_nodes n ON n.cluster = t.cluster AND n.host = t.host"
                   "  WHERE t.job = ? AND t.task = ? AND t.cluster = ? AND t.host != ? AND t.uid = ?"
                   "  AND t.is_open = 1 AND t.gpus > 0 AND t.first_ms <= ? AND n.last_ms >= ? LIMIT 1",
                   "iittiii", JOB_ON_NODE(series), series->last_ms, series->last_ms - series->interval_ms));
}

void stored_series_write_node(store_t *store, const struct sampled_node *node, const GPtrArray *closed)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    g_autoptr(GPtrArray) saved = g_ptr_array_new();

    for (size_t i = 0; i < closed->len; i++) {
        save(store, closed->pdata[i], false);
        g_ptr_array_add(saved, closed->pdata[i]);
    }
    for (size_t i = 0; i < node->open->len; i++) {
        job_series_t *series = node->open->pdata[i];
        if (series->buckets->len >= MAX_PENDING_BUCKETS) {
            save(store, series, true);
            g_ptr_array_add(saved, series);
        }
        pack_job_series(packed, series);
    }
    struct bytes series_list = bytes_of(packed);
    sql_run(store,
            "INSERT INTO sampled_nodes (cluster, host, last_ms, watched_since_ms, tracks) VALUES (?1, ?2, "
            "?3, ?4, ?5)"
            "  ON CONFLICT (cluster, host) DO UPDATE SET last_ms = ?3, watched_since_ms = ?4, tracks = ?5",
            "ttiib", node->cluster, node->host, node->last_ms, node->watched_since_ms, &series_list);
    for (size_t i = 0; i < saved->len; i++) {
        const job_series_t *series = saved->pdata[i];
        if (series->max_gpus > 0 && !has_live_sibling(store, series))
            settle_runs(store, series, NULL);
    }
}

void stored_series_read_open(store_t *store, int64_t since_ms,
                             void (*visit)(const job_series_t *series, void *data), void *data)
{
    sql_t *rows = sql_start(store, SELECT_OPEN_SERIES "WHERE last_ms >= ?", "i", since_ms);

    while (sql_row(store, rows)) {
        g_autoptr(GPtrArray) open = job_series_list_new();
        read_row(store, rows, open);
        for (size_t i = 0; i < open->len; i++)
            visit(open->pdata[i], data);
    }
}

/* Of rows of sampled_nodes. The caller takes the tracks out of those. */
static void close_open_series_list(store_t *store, sql_t *rows)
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
                                     SELECT_SERIES "WHERE (job, task) > (?, ?) AND cluster = ? AND gpus > 0"
                                                   "  ORDER BY job, task LIMIT 1",
                                     "iit", job, task, cluster));
        if (next->len == 0)
            return;
        const job_series_t *series = next->pdata[0];
        settle_runs(store, series, other_name);
        job = series->job;
        task = series->task;
    }
}

void stored_series_rename_cluster(store_t *store, const char *old_name, const char *new_name)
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

    close_open_series_list(store, sql_start(store, SELECT_OPEN_SERIES "WHERE cluster = ?", "t", old_name));
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        sql_run(store, changes[i], "tt", old_name, new_name);
    /* The agents and the logs may have used different names until now. */
    settle_cluster(store, new_name, old_name);
}

void stored_series_list_ended(store_t *store, int64_t before, history_visit_fn visit, void *data)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    sql_t *rows = sql_start(
        store, SELECT_SERIES "WHERE " ENDED_BEFORE " ORDER BY last_ms, job, task, cluster, host, uid", "i",
        before * 1000);

    while (sql_row(store, rows)) {
        g_autoptr(GPtrArray) series_list = job_series_list_new();
        if (!read_row(store, rows, series_list))
            continue;
        const job_series_t *series = series_list->pdata[0];
        pack_job_series(g_string_truncate(packed, 0), series);
        visit(packed->str, packed->len, series->last_ms / 1000, data);
    }
}

int64_t stored_series_delete_ended(store_t *store, int64_t before)
{
    int64_t count = sql_change(store, "DELETE FROM tracks WHERE " ENDED_BEFORE, "i", before * 1000);

    close_open_series_list(store,
                           sql_start(store, SELECT_OPEN_SERIES "WHERE last_ms < ?", "i", before * 1000));
    sql_run(store, "DELETE FROM sampled_nodes WHERE last_ms < ?", "i", before * 1000);
    return count;
}

bool stored_series_put_back(store_t *store, const char *bytes, size_t length, const char *cluster,
                            bool *is_new, GError **error)
{
    struct bytes rest = { bytes, length };
    g_autoptr(job_series_t) series = unpack_job_series(&rest);

    if (!series || rest.length > 0)
        return fail(error, ERROR_INPUT, "a job's history is damaged, or from a newer corehour");
    if (cluster && !g_str_equal(cluster, series->cluster))
        return fail(error, ERROR_FORBIDDEN, "a job's history is of the cluster \"%s\", not \"%s\"",
                    series->cluster, cluster);
    /* The cluster may have been renamed since the archive was written. */
    g_autofree char *archived_as = series->cluster;
    series->cluster = g_strdup(cluster_names_enrol(store, archived_as));
    *is_new = write_row(store, series, false, false);
    if (*is_new)
        settle_runs(store, series, NULL);
    return true;
}
