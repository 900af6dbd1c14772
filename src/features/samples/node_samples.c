#include "features/samples/node_samples.h"

#include "store/job_series.h"

#include <string.h>

#define LONGEST_NAME 255
/* A job that keeps coming back to a node, as one with many short steps does, then goes on in its last. */
#define MAX_SERIES_ON_NODE 16
#define LONGEST_RETURN_MS (DAY * 1000) /* after longer, its id has gone to another job */
#define CLOCK_LEAD_MS (5 * MINUTE * 1000)

/* One node's moment while it is taken in. */
struct taking {
    store_t *store;
    const struct node_samples *moment;
    struct sampled_node node;
    bool is_unbroken;    /* since the node's previous moment */
    GHashTable *awaited; /* the tracks that were open, until their job is met */
    GHashTable *met;
    GPtrArray *closed;
};

static guint hash_job(const void *key)
{
    const job_series_t *series = key;

    return (guint)(series->job * 31 + series->task);
}

static gboolean is_same_job(const void *first, const void *second)
{
    const job_series_t *a = first, *b = second;

    return a->job == b->job && a->task == b->task && a->uid == b->uid;
}

static int64_t scheduler_named(const char *name)
{
    static const char *const names[] = { "slurm", "pbs", "torque", "gridengine", "lsf" };
    static const int64_t schedulers[] = { SCHEDULER_SLURM, SCHEDULER_PBS, SCHEDULER_PBS,
                                          SCHEDULER_GRID_ENGINE, SCHEDULER_LSF };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_strcmp0(names[i], name) == 0)
            return schedulers[i];
    return UNKNOWN;
}

/* Fills in which job it is of. The texts are only lent. */
static bool identify(const struct node_samples *moment, const struct job_sample *job, job_series_t *series)
{
    const char *cursor = job->job_id;

    *series = (job_series_t){ .cluster = (char *)moment->cluster,
                              .host = (char *)moment->host,
                              .user = (char *)job->user };
    series->scheduler = scheduler_named(job->scheduler);
    series->task = UNKNOWN;
    series->uid = job->uid;
    if (!cursor || !scan_count(&cursor, &series->job))
        return false;
    if (series->scheduler != SCHEDULER_SLURM &&
        scan_char(&cursor, series->scheduler == SCHEDULER_GRID_ENGINE ? '.' : '['))
        scan_count(&cursor, &series->task);
    return is_known(series->scheduler) && job->uid <= UINT32_MAX;
}

static bool is_name(const char *text)
{
    return text && *text && strlen(text) <= LONGEST_NAME;
}

static bool check(const struct node_samples *moment, GError **error)
{
    job_series_t id;

    if (!is_name(moment->cluster) || !is_name(moment->host))
        return fail(error, ERROR_INPUT, "samples need a cluster and a host, of at most %d bytes each",
                    LONGEST_NAME);
    if (moment->time_ms <= 0 || moment->time_ms >= LAST_TIME * 1000 || moment->interval_ms <= 0 ||
        moment->interval_ms > DAY * 1000)
        return fail(error, ERROR_INPUT, "the samples of %s have an impossible time or interval",
                    moment->host);
    if (moment->job_count > MAX_JOBS_ON_NODE)
        return fail(error, ERROR_INPUT, "%s has samples of over %d jobs", moment->host, MAX_JOBS_ON_NODE);
    for (const struct job_sample *job = moment->jobs; job && job < moment->jobs + moment->job_count; job++)
        if (!identify(moment, job, &id) || !job->sample || job->sample->gpus->len > MAX_SERIES_GPUS)
            return fail(error, ERROR_INPUT,
                        "a sample of %s has an impossible scheduler, job id or user, or over %d GPUs",
                        moment->host, MAX_SERIES_GPUS);
    return true;
}

/* If none of its processes was there at the last sample, the job may have been started afresh. */
static bool may_be_another_attempt(const job_series_t *series, int64_t time_ms, const struct sample *sample)
{
    return sample->processes > 0 && is_known(sample->oldest_ms) &&
           sample->oldest_ms < time_ms - series->last_ms;
}

static bool goes_on_in(const job_series_t *series, int64_t time_ms)
{
    return series->earlier_series_list + 1 >= MAX_SERIES_ON_NODE && time_ms > series->last_ms &&
           time_ms - series->last_ms < LONGEST_RETURN_MS;
}

/* `previous` is the job's last track on this node, if any. */
static job_series_t *begin_series(const struct taking *taking, const job_series_t *id,
                                  const job_series_t *previous, const struct sample *sample)
{
    const struct node_samples *moment = taking->moment;
    job_series_t *series = job_series_new(id);
    bool is_return = previous && moment->time_ms - previous->last_ms < LONGEST_RETURN_MS;

    series->earlier_series_list = is_return ? MIN(previous->earlier_series_list + 1, MAX_SERIES_ON_NODE) : 0;
    series->watched_since_ms = taking->node.watched_since_ms;
    /* Only then is all the CPU time that it has so far known to be of the moments just past. */
    if (taking->is_unbroken && is_unbroken(sample->oldest_ms, moment->interval_ms) &&
        (!is_return || previous->cpu_counter_ms > sample->cpu_ms))
        series->cpu_counter_ms = 0;
    return series;
}

/* For a job that the node's previous moment lacked. */
static job_series_t *begin_or_resume(const struct taking *taking, const job_series_t *id,
                                     const struct sample *sample)
{
    g_autoptr(job_series_t) last = stored_series_last_like(taking->store, id);
    const struct node_samples *moment = taking->moment;

    if (!last || !goes_on_in(last, moment->time_ms))
        return begin_series(taking, id, last, sample);
    job_series_add_absence(last, MAX(last->last_ms + last->interval_ms, taking->node.watched_since_ms),
                           moment->time_ms - moment->interval_ms);
    last->saw_end = 0;
    return g_steal_pointer(&last);
}

static void close_series(struct taking *taking, job_series_t *series)
{
    series->saw_end = taking->is_unbroken;
    g_ptr_array_add(taking->closed, series);
}

static void take_sample(struct taking *taking, const job_series_t *id, const struct sample *sample)
{
    const struct node_samples *moment = taking->moment;
    job_series_t *open = g_hash_table_lookup(taking->awaited, id), *series = open;
    bool has_figures = sample->source && *sample->source;

    if (g_hash_table_contains(taking->met, id) || (!open && !has_figures))
        return;
    g_hash_table_remove(taking->awaited, id);
    if (!open) {
        series = begin_or_resume(taking, id, sample);
    } else if (has_figures && may_be_another_attempt(open, moment->time_ms, sample) &&
               !goes_on_in(open, moment->time_ms)) {
        series = begin_series(taking, id, open, sample);
        close_series(taking, open);
    }
    series->interval_ms = moment->interval_ms;
    if (has_figures)
        job_series_add_sample(series, moment->time_ms, sample);
    if (series != open)
        stored_series_open(taking->store, series);
    g_hash_table_add(taking->met, series);
    g_ptr_array_add(taking->node.open, series);
}

static void take_moment(struct taking *taking, GPtrArray *were_open)
{
    const struct node_samples *moment = taking->moment;
    bool has_clock_gone_back = moment->time_ms <= taking->node.last_ms;
    job_series_t id;

    taking->is_unbroken = is_known(taking->node.last_ms) && !has_clock_gone_back &&
                          is_unbroken(moment->time_ms - taking->node.last_ms, moment->interval_ms);
    if (!taking->is_unbroken)
        taking->node.watched_since_ms = moment->time_ms;
    taking->node.last_ms = moment->time_ms;
    for (size_t i = 0; i < were_open->len; i++)
        if (has_clock_gone_back)
            close_series(taking, were_open->pdata[i]);
        else
            g_hash_table_add(taking->awaited, were_open->pdata[i]);
    for (size_t i = 0; i < moment->job_count; i++)
        if (identify(moment, &moment->jobs[i], &id) && is_known(id.uid))
            take_sample(taking, &id, moment->jobs[i].sample);
    g_autoptr(GList) gone = g_hash_table_get_keys(taking->awaited);
    for (const GList *each = gone; each; each = each->next)
        close_series(taking, each->data);
}

bool node_samples_take(const struct request *request, const struct node_samples *moment, GError **error)
{
    if (!check(moment, error))
        return false;
    struct sampled_node node = { moment->cluster, moment->host };
    stored_series_read_node(request->store, &node);
    g_autoptr(GPtrArray) were_open = node.open;
    /* A clock that was once far ahead must not silence its node until then. */
    int64_t latest_believed_ms = g_get_real_time() / 1000 + CLOCK_LEAD_MS;
    if (moment->time_ms <= node.last_ms &&
        (node.last_ms <= latest_believed_ms || moment->time_ms > latest_believed_ms))
        return true;

    g_autoptr(GPtrArray) open = job_series_list_new();
    g_autoptr(GPtrArray) closed = job_series_list_new();
    g_autoptr(GHashTable) awaited = g_hash_table_new(hash_job, is_same_job);
    g_autoptr(GHashTable) met = g_hash_table_new(hash_job, is_same_job);
    node.open = open;
    struct taking taking = { request->store, moment, node, false, awaited, met, closed };
    /* Each goes to one of the two new lists. */
    g_ptr_array_set_free_func(were_open, NULL);
    take_moment(&taking, were_open);
    stored_series_write_node(request->store, &taking.node, closed);
    return true;
}
