#include "store/job_series.h"

#include "codec/job_series_pack.h"
#include "db/attachment.h"
#include "db/sql.h"
#include "model/job_series_match.h"
#include "store/cluster_names.h"
#include "store/present_names.h"
#include "store/runs.h"

/* A series keeps fewer buckets than this in its node's row. */
#define MAX_PENDING_BUCKETS 16

#define SELECT_SERIES "SELECT detail, cluster FROM tracks "
#define SELECT_OPEN_SERIES "SELECT tracks, cluster FROM sampled_nodes "
#define ENDED_BEFORE "is_open = 0 AND last_ms < $1"
#define ONE_JOB_ON_NODE "job = $1 AND task = $2 AND cluster = $3 AND host = $4 AND uid = $5"
#define JOB_ON_NODE(series) (series)->job, (series)->task, (series)->cluster, (series)->host, (series)->uid

static void find_lowest_job(store_t *store, void *lowest)
{
    *(int64_t *)lowest = sql_number(store, "SELECT coalesce(min(job), $1) FROM tracks", INT64_MAX);
}

/* The lowest job id that has a series. */
static const struct attachment_type lowest_job_type = { .size = sizeof(int64_t), .init = find_lowest_job };

/*
 * Appends the series in the row's first column, and returns false if it has none. The second column is their
 * cluster, which may have been renamed since they were packed.
 */
static bool read_row(store_t *store, sql_t *row, GPtrArray *series_list)
{
    size_t before = series_list->len;

    if (!unpack_series_list(sql_bytes(row, 0), series_list))
        sql_note_damage(store);
    for (size_t i = before; i < series_list->len; i++)
        set_text(&((job_series_t *)series_list->pdata[i])->cluster, sql_lent_text(row, 1));
    for (size_t i = before; i < series_list->len; i++)
        present_names_of_series(store, series_list->pdata[i]);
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
                           " WHERE cluster = $1 AND host = $2",
                           node->cluster, node->host);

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

/* Writes the series' own row. Returns false if one was there already and `replaces` is not set. */
static bool write_row(store_t *store, const job_series_t *series, bool is_open, bool replaces)
{
    g_autoptr(GString) packed = g_string_new(NULL);

    pack_job_series(packed, series);
    attachment_drop(store, &lowest_job_type);
    return sql_change(
               store,
               "INSERT INTO tracks (job, task, cluster, host, uid, first_ms, last_ms, is_open, gpus, detail)"
               " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)"
               " ON CONFLICT (job, task, cluster, host, uid, first_ms) DO UPDATE SET last_ms = $7,"
               " is_open = $8, gpus = $9, detail = $10 WHERE $11 = 1",
               JOB_ON_NODE(series), series->first_ms, series->last_ms, is_open, series->max_gpus,
               bytes_of(packed), replaces) > 0;
}

/* Moves the buckets of a series to its own row. */
static void save(store_t *store, job_series_t *series, bool is_open)
{
    g_autoptr(GPtrArray) saved =
        collect(store, sql_start(store, SELECT_SERIES "WHERE " ONE_JOB_ON_NODE " AND first_ms = $6",
                                 JOB_ON_NODE(series), series->first_ms));

    if (saved->len > 0)
        prepend_buckets(series, saved->pdata[0]);
    if (!is_open)
        series->idle = NO_IDLE_MARKS;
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
                         JOB_ON_NODE(like)));

    if (found->len == 0)
        return NULL;
    job_series_t *last = g_steal_pointer(&found->pdata[0]);
    g_array_set_size(last->buckets, 0);
    return last;
}

static bool is_same_series(const job_series_t *a, const job_series_t *b)
{
    return a->job == b->job && a->task == b->task && a->uid == b->uid && a->first_ms == b->first_ms;
}

/* If the last series of the list is still open, adds to it what only its node's row has. */
static void bring_up_to_date(store_t *store, GPtrArray *series_list, struct bytes of_node)
{
    g_autoptr(GPtrArray) open = job_series_list_new();
    job_series_t *saved = series_list->pdata[series_list->len - 1];

    if (!unpack_series_list(of_node, open))
        sql_note_damage(store);
    for (size_t i = 0; i < open->len; i++) {
        if (!is_same_series(open->pdata[i], saved))
            continue;
        present_names_of_series(store, open->pdata[i]);
        prepend_buckets(open->pdata[i], saved);
        series_list->pdata[series_list->len - 1] = open->pdata[i];
        open->pdata[i] = saved;
        return;
    }
}

/* Returns the cluster on which a job with this id was last sampled before then, or "". */
static const char *cluster_of_last_sample(store_t *store, struct node_id id, int64_t until_ms)
{
    const char *cluster =
        sql_one_text(store,
                     "SELECT cluster FROM tracks WHERE job = $1 AND task IN ($2, $3) AND first_ms <= $4"
                     " ORDER BY first_ms DESC LIMIT 1",
                     id.job, id.task, id.other_task, until_ms);

    return cluster ? cluster : "";
}

GPtrArray *stored_series_of_run(store_t *store, const struct run *run)
{
    const struct node_id id = node_id_of(run);
    const int64_t until_ms = (run_span(run).until + MINUTE) * 1000;
    const char *cluster = run->cluster ? run->cluster : cluster_of_last_sample(store, id, until_ms);
    g_autoptr(GPtrArray) series_list = job_series_list_new();
    sql_t *rows = sql_start(store,
                            "SELECT t.detail, t.cluster, n.tracks FROM tracks t LEFT JOIN sampled_nodes n"
                            " ON t.is_open = 1 AND n.cluster = t.cluster AND n.host = t.host"
                            " WHERE t.job = $1 AND t.task IN ($2, $3) AND t.cluster = $4 AND t.first_ms <= $5"
                            " AND (t.is_open = 1 OR t.last_ms >= $6) ORDER BY t.host, t.uid, t.first_ms",
                            id.job, id.task, id.other_task, cluster, until_ms, (run->start - MINUTE) * 1000);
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
    const int64_t *lowest_job = attachment_get(store, &lowest_job_type);
    if (node_id_of(run).job < *lowest_job)
        return false;
    g_autoptr(GPtrArray) by_node = stored_series_of_run(store, run);
    return job_series_list_set_gpu_use(by_node, run);
}

/* `other_name` is one that the cluster of the series also goes by. */
static void update_runs_with_task(store_t *store, const job_series_t *series, int64_t task,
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

/* Sets the GPU use of each stored run that the series may belong to. */
static void update_gpu_use(store_t *store, const job_series_t *series, const char *other_name)
{
    if (series->max_gpus == 0)
        return;
    update_runs_with_task(store, series, series->task, other_name);
    if (series->scheduler == SCHEDULER_GRID_ENGINE && series->task == 1)
        update_runs_with_task(store, series, UNKNOWN, other_name);
}

/*
 * Returns true if the job is still being sampled on another node with GPUs. To read all of a wide job's
 * series for each of them would take quadratic time, so only the last to close sets the run's GPU use.
 */
static bool is_sampled_elsewhere(store_t *store, const job_series_t *series)
{
    return sql_exists(
        store,
        "SELECT 1 FROM tracks t JOIN sampled_nodes n ON n.cluster = t.cluster AND n.host = t.host"
        " WHERE t.job = $1 AND t.task = $2 AND t.cluster = $3 AND t.host != $4 AND t.uid = $5"
        " AND t.is_open = 1 AND t.gpus > 0 AND t.first_ms <= $6 AND n.last_ms >= $7 LIMIT 1",
        JOB_ON_NODE(series), series->last_ms, series->last_ms - series->interval_ms);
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
    sql_run(store,
            "INSERT INTO sampled_nodes (cluster, host, last_ms, watched_since_ms, tracks)"
            " VALUES ($1, $2, $3, $4, $5)"
            " ON CONFLICT (cluster, host) DO UPDATE SET last_ms = $3, watched_since_ms = $4, tracks = $5",
            node->cluster, node->host, node->last_ms, node->watched_since_ms, bytes_of(packed));
    for (size_t i = 0; i < saved->len; i++) {
        const job_series_t *series = saved->pdata[i];
        if (series->max_gpus > 0 && !is_sampled_elsewhere(store, series))
            update_gpu_use(store, series, NULL);
    }
}

void stored_series_read_open(store_t *store, int64_t since_ms,
                             void (*visit)(const job_series_t *series, void *data), void *data)
{
    sql_t *rows = sql_start(store, SELECT_OPEN_SERIES "WHERE last_ms >= $1", since_ms);

    while (sql_row(store, rows)) {
        g_autoptr(GPtrArray) open = job_series_list_new();
        read_row(store, rows, open);
        for (size_t i = 0; i < open->len; i++)
            visit(open->pdata[i], data);
    }
}

/* Closes the series in these rows of `sampled_nodes`. The caller must then take them out of the rows. */
static void close_open_series_list(store_t *store, sql_t *rows)
{
    g_autoptr(GPtrArray) open = collect(store, rows);

    for (size_t i = 0; i < open->len; i++)
        save(store, open->pdata[i], false);
}

/* It takes one series of each job, since the others would give the same answer again. */
static void update_gpu_use_of_cluster(store_t *store, const char *cluster, const char *other_name)
{
    int64_t job = UNKNOWN, task = UNKNOWN;

    while (true) {
        g_autoptr(GPtrArray) next = collect(
            store, sql_start(store,
                             SELECT_SERIES "WHERE (job, task) > ($1, $2) AND cluster = $3 AND gpus > 0"
                                           " ORDER BY job, task LIMIT 1",
                             job, task, cluster));
        if (next->len == 0)
            return;
        const job_series_t *series = next->pdata[0];
        update_gpu_use(store, series, other_name);
        job = series->job;
        task = series->task;
    }
}

void stored_series_rename_cluster(store_t *store, const char *old_name, const char *new_name)
{
    static const char *const changes[] = {
        "DELETE FROM sampled_nodes WHERE cluster = $1"
        " AND host IN (SELECT host FROM sampled_nodes WHERE cluster = $2)",
        "UPDATE sampled_nodes SET cluster = $2, tracks = NULL WHERE cluster = $1",
        "DELETE FROM tracks WHERE cluster = $1 AND EXISTS (SELECT 1 FROM tracks t WHERE t.job = tracks.job"
        " AND t.task = tracks.task AND t.cluster = $2 AND t.host = tracks.host AND t.uid = tracks.uid"
        " AND t.first_ms = tracks.first_ms)",
        "UPDATE tracks SET cluster = $2 WHERE cluster = $1",
    };

    close_open_series_list(store, sql_start(store, SELECT_OPEN_SERIES "WHERE cluster = $1", old_name));
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        sql_run(store, changes[i], old_name, new_name);
    /* The agents and the logs may have used different names until now. */
    update_gpu_use_of_cluster(store, new_name, old_name);
}

void stored_series_list_ended(store_t *store, int64_t before, packed_series_fn visit, void *data)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    sql_t *rows = sql_start(
        store, SELECT_SERIES "WHERE " ENDED_BEFORE " ORDER BY last_ms, job, task, cluster, host, uid",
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
    int64_t count = sql_change(store, "DELETE FROM tracks WHERE " ENDED_BEFORE, before * 1000);

    close_open_series_list(store, sql_start(store, SELECT_OPEN_SERIES "WHERE last_ms < $1", before * 1000));
    sql_run(store, "DELETE FROM sampled_nodes WHERE last_ms < $1", before * 1000);
    return count;
}

bool stored_series_put_back(store_t *store, const char *bytes, size_t length, const char *cluster,
                            bool *is_new, GError **error)
{
    struct byte_reader reader = { .rest = { bytes, length } };
    g_autoptr(job_series_t) series = bytes_read_job_series(&reader);

    if (!series || reader.rest.length > 0)
        return fail(error, ERROR_INPUT, "a job's history is damaged, or from a newer corehour");
    if (cluster && !g_str_equal(cluster, series->cluster))
        return fail(error, ERROR_FORBIDDEN, "a job's history is of the cluster \"%s\", not \"%s\"",
                    series->cluster, cluster);
    /* The cluster may have been renamed since the archive was written. */
    g_autofree char *archived_as = series->cluster;
    series->cluster = g_strdup(cluster_names_enrol(store, archived_as));
    present_names_of_series(store, series);
    *is_new = write_row(store, series, false, false);
    if (*is_new)
        update_gpu_use(store, series, NULL);
    return true;
}
