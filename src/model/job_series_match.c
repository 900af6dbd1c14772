#include "model/job_series_match.h"

#include "base/host_name.h"
#include "base/hostlist.h"
#include "model/match.h"

#include <math.h>

#define CLOCK_SLACK_MS 2000
#define WINDING_DOWN_MS (MINUTE * 1000) /* processes may outlast the end that the scheduler gives */

struct node_id node_id_of(const struct run *run)
{
    if (run->id_form == ID_NONE || run->id_form == ID_RANGE)
        return (struct node_id){ .job = UNKNOWN, .task = UNKNOWN, .other_task = UNKNOWN };
    if (run->scheduler == SCHEDULER_SLURM || run->scheduler == SCHEDULER_OLD_SLURM)
        return (struct node_id){ .job = raw_id_of(run), .task = UNKNOWN, .other_task = UNKNOWN };
    bool may_be_first =
        (run->scheduler == SCHEDULER_GRID_ENGINE || !is_known(run->scheduler)) && !is_known(run->task);
    return (struct node_id){ .job = run->job, .task = run->task, .other_task = may_be_first ? 1 : run->task };
}

bool job_series_has_owner_of(const job_series_t *series, const struct run *run)
{
    if (is_known(run->uid))
        return run->uid == series->uid;
    return !run->user || !series->user || g_str_equal(run->user, series->user);
}

/*
 * Returns true if the series has samples from the time of the run. One that reaches well beyond the run is
 * clipped, since it holds another attempt too, or what the run left behind.
 */
static bool fit_in_time(job_series_t *series, const struct run *run)
{
    struct span span = run_span(run);
    int64_t from_ms = span.from * 1000 - CLOCK_SLACK_MS, until_ms = span.until * 1000 + CLOCK_SLACK_MS;
    int64_t middle_ms = (series->first_ms + series->last_ms) / 2;

    if (series->first_ms >= from_ms - WINDING_DOWN_MS && series->last_ms <= until_ms + WINDING_DOWN_MS)
        return middle_ms >= from_ms && middle_ms <= until_ms;
    job_series_clip(series, from_ms, until_ms);
    return series->buckets->len > 0;
}

/* If no series is on a node of the run, the scheduler has its own names for the nodes, and all are kept. */
static void keep_those_on_its_nodes(GPtrArray *series_list, const struct run *run)
{
    g_autoptr(GPtrArray) hosts = run->hosts && series_list->len > 1 ? hostlist_expand(run->hosts) : NULL;
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t kept = 0;

    for (size_t i = 0; hosts && i < hosts->len; i++)
        g_hash_table_add(names, host_short_name(hosts->pdata[i]));
    for (size_t i = 0; i < series_list->len; i++) {
        g_autofree char *name = host_short_name(((const job_series_t *)series_list->pdata[i])->host);
        if (g_hash_table_contains(names, name))
            series_list->pdata[kept++] = series_list->pdata[i];
    }
    if (kept > 0)
        g_ptr_array_set_size(series_list, (int)kept);
}

static void add_last_absence(job_series_t *sum, const struct run *run)
{
    int64_t last_ms = sum->last_ms;

    if (sum->saw_end && run_has_ended(run))
        job_series_add_absence(sum, last_ms + sum->interval_ms, run_span(run).until * 1000);
    sum->last_ms = last_ms;
}

GPtrArray *job_series_list_of_run(const GPtrArray *series_list, const struct run *run)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    GPtrArray *by_node = job_series_list_new();
    job_series_t *sum = NULL;

    for (size_t i = 0; run_has_started(run) && i < series_list->len; i++) {
        job_series_t *series = series_list->pdata[i];
        bool has_same_scheduler = series->scheduler == run->scheduler || !is_known(run->scheduler);
        if (!has_same_scheduler || !job_series_has_owner_of(series, run))
            continue;
        if (fit_in_time(series, run))
            g_ptr_array_add(own, series);
    }
    keep_those_on_its_nodes(own, run);
    for (size_t i = 0; i < own->len; i++) {
        const job_series_t *series = own->pdata[i];
        if (!sum || !g_str_equal(sum->host, series->host) || sum->uid != series->uid) {
            sum = job_series_new(series);
            g_ptr_array_add(by_node, sum);
        }
        /* What happened in the interval next to a sample is not known, so absence counts only beyond it. */
        int64_t gone_ms = is_known(sum->last_ms) ? sum->last_ms + sum->interval_ms : run->start * 1000;
        job_series_add_absence(sum, MAX(gone_ms, series->watched_since_ms),
                               series->first_ms - series->interval_ms);
        job_series_append(sum, series);
    }
    for (size_t i = 0; i < by_node->len; i++) {
        add_last_absence(by_node->pdata[i], run);
        job_series_compact(by_node->pdata[i]);
    }
    return by_node;
}

bool job_series_list_set_gpu_use(const GPtrArray *by_node, struct run *run)
{
    int64_t gpus = 0, nodes = 0, sampled_ms = 0;
    double busy_gpus = 0;

    for (size_t i = 0; i < by_node->len; i++) {
        const job_series_t *series = by_node->pdata[i];
        int64_t timed_ms = series->timed_ms[METRIC_GPU] - MAX(run->suspended, 0);
        if (series->max_gpus == 0)
            continue;
        /* Under half of the run cannot speak for the whole. */
        if (timed_ms <= 0 || timed_ms < run_time(run) / 2)
            return false;
        gpus = quantity_plus(gpus, series->max_gpus);
        nodes++;
        sampled_ms = quantity_plus(sampled_ms, timed_ms);
        busy_gpus += (double)series->amounts[METRIC_GPU] / (double)timed_ms;
    }
    /* On a node whose GPUs can be read, those that never showed had no process of the job. */
    bool covers_all = gpus >= run->gpus || (run->nodes > 0 && nodes >= run->nodes);
    if (!run_has_ended(run) || run->gpus <= 0 || !covers_all || sampled_ms < run->gpu_sampled)
        return false;
    double millionths = fmin(busy_gpus / (double)run->gpus, 1) * MILLION;
    int64_t use = llround(millionths);
    /* Zero means that the GPUs were never used, so rounding must not give it. */
    if (use == 0 && millionths > 0)
        use = 1;
    bool has_changed = use != run->gpu_use || sampled_ms != run->gpu_sampled;
    run->gpu_use = use;
    run->gpu_sampled = sampled_ms;
    return has_changed;
}
