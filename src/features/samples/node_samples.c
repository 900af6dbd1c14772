#include "features/samples/node_samples.h"

#include "model/job_id.h"
#include "schedulers/list.h"
#include "store/job_series.h"
#include "store/present_names.h"

#include <string.h>

#define LONGEST_NAME 255
/*
 * A job that keeps coming back to a node, as one with many short steps does, gets at most this many series
 * there. After that it goes on in its last.
 */
#define MAX_SERIES_ON_NODE 16
#define LONGEST_RETURN_MS (DAY * 1000) /* after longer, its id has gone to another job */
#define CLOCK_LEAD_MS (5 * MINUTE * 1000)

/* One node's samples of one time, while they are being added. */
struct intake {
    store_t *store;
    const struct node_samples *samples;
    struct sampled_node node;
    bool is_unbroken;      /* no samples were lost since the node's previous ones */
    GHashTable *unmatched; /* the series that were open, until a sample of their job is found */
    GHashTable *matched;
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

/* Fills in which job a sample is of, or returns false if that is impossible. The series borrows its texts. */
static bool identify(const struct node_samples *samples, const struct job_sample *job, job_series_t *series)
{
    const struct scheduler *scheduler = scheduler_find(job->scheduler);
    struct job_id id;

    if (!scheduler || job->uid > UINT32_MAX)
        return false;
    if (!job_id_parse(job->job_id, scheduler->task_mark == '.' ? DOT_IS_TASK : DOT_IS_STEP, &id) || id.range)
        return false;
    *series = (job_series_t){
        .cluster = (char *)samples->cluster,
        .host = (char *)samples->host,
        .user = (char *)job->user,
        .scheduler = scheduler->kind,
        .job = id.job,
        .task = id.task,
        .uid = job->uid,
    };
    return true;
}

static bool is_name(const char *text)
{
    return text && *text && strlen(text) <= LONGEST_NAME;
}

static bool check(const struct node_samples *samples, GError **error)
{
    job_series_t id;

    if (!is_name(samples->cluster) || !is_name(samples->host))
        return fail(error, ERROR_INPUT, "samples need a cluster and a host, of at most %d bytes each",
                    LONGEST_NAME);
    if (samples->time_ms <= 0 || samples->time_ms >= LAST_TIME * 1000 || samples->interval_ms <= 0 ||
        samples->interval_ms > DAY * 1000)
        return fail(error, ERROR_INPUT, "the samples of %s have an impossible time or interval",
                    samples->host);
    if (samples->job_count > MAX_JOBS_ON_NODE)
        return fail(error, ERROR_INPUT, "%s has samples of over %d jobs", samples->host, MAX_JOBS_ON_NODE);
    for (size_t i = 0; i < samples->job_count; i++) {
        const struct job_sample *job = &samples->jobs[i];
        if (!identify(samples, job, &id) || !job->sample || job->sample->gpus->len > MAX_SERIES_GPUS)
            return fail(error, ERROR_INPUT,
                        "a sample of %s has an impossible scheduler, job id or user, or over %d GPUs",
                        samples->host, MAX_SERIES_GPUS);
    }
    return true;
}

/* If none of its processes was there at the last sample, the job may have been started afresh. */
static bool may_be_another_attempt(const job_series_t *series, int64_t time_ms, const struct sample *sample)
{
    return sample->processes > 0 && is_known(sample->oldest_ms) &&
           sample->oldest_ms < time_ms - series->last_ms;
}

static bool must_go_on_in(const job_series_t *series, int64_t time_ms)
{
    return series->earlier_series_count + 1 >= MAX_SERIES_ON_NODE && time_ms > series->last_ms &&
           time_ms - series->last_ms < LONGEST_RETURN_MS;
}

/* Returns a new series for the job. `previous` is its last series on this node, or NULL. */
static job_series_t *begin_series(const struct intake *intake, const job_series_t *id,
                                  const job_series_t *previous, const struct sample *sample)
{
    const struct node_samples *samples = intake->samples;
    job_series_t *series = job_series_new(id);
    bool is_return = previous && samples->time_ms - previous->last_ms < LONGEST_RETURN_MS;

    series->earlier_series_count =
        is_return ? MIN(previous->earlier_series_count + 1, MAX_SERIES_ON_NODE) : 0;
    series->watched_since_ms = intake->node.watched_since_ms;
    /* A job that began in the last interval used all its CPU time in that, so its counter starts at 0. */
    if (intake->is_unbroken && is_unbroken(sample->oldest_ms, samples->interval_ms) &&
        (!is_return || previous->cpu_counter_ms > sample->cpu_ms))
        series->cpu_counter_ms = 0;
    return series;
}

/* Returns the series for a job that the node's previous samples lacked. */
static job_series_t *begin_or_resume(const struct intake *intake, const job_series_t *id,
                                     const struct sample *sample)
{
    g_autoptr(job_series_t) last = stored_series_last_like(intake->store, id);
    const struct node_samples *samples = intake->samples;

    if (!last || !must_go_on_in(last, samples->time_ms))
        return begin_series(intake, id, last, sample);
    job_series_add_absence(last, MAX(last->last_ms + last->interval_ms, intake->node.watched_since_ms),
                           samples->time_ms - samples->interval_ms);
    last->saw_end = 0;
    return g_steal_pointer(&last);
}

static void close_series(struct intake *intake, job_series_t *series)
{
    series->saw_end = intake->is_unbroken;
    g_ptr_array_add(intake->closed, series);
}

static void take_sample(struct intake *intake, const job_series_t *id, const struct sample *sample)
{
    const struct node_samples *samples = intake->samples;
    job_series_t *open = g_hash_table_lookup(intake->unmatched, id);
    job_series_t *series = open;
    bool has_figures = sample->source && *sample->source;

    if (g_hash_table_contains(intake->matched, id) || (!open && !has_figures))
        return;
    g_hash_table_remove(intake->unmatched, id);
    if (!open) {
        series = begin_or_resume(intake, id, sample);
    } else if (has_figures && may_be_another_attempt(open, samples->time_ms, sample) &&
               !must_go_on_in(open, samples->time_ms)) {
        series = begin_series(intake, id, open, sample);
        close_series(intake, open);
    }
    series->interval_ms = samples->interval_ms;
    if (has_figures)
        job_series_add_sample(series, samples->time_ms, sample);
    if (series != open)
        stored_series_open(intake->store, series);
    g_hash_table_add(intake->matched, series);
    g_ptr_array_add(intake->node.open, series);
}

static void take_all(struct intake *intake, GPtrArray *were_open)
{
    const struct node_samples *samples = intake->samples;
    bool has_clock_gone_back = samples->time_ms <= intake->node.last_ms;
    job_series_t id;

    intake->is_unbroken = is_known(intake->node.last_ms) && !has_clock_gone_back &&
                          is_unbroken(samples->time_ms - intake->node.last_ms, samples->interval_ms);
    if (!intake->is_unbroken)
        intake->node.watched_since_ms = samples->time_ms;
    intake->node.last_ms = samples->time_ms;
    for (size_t i = 0; i < were_open->len; i++) {
        if (has_clock_gone_back)
            close_series(intake, were_open->pdata[i]);
        else
            g_hash_table_add(intake->unmatched, were_open->pdata[i]);
    }
    for (size_t i = 0; i < samples->job_count; i++) {
        struct job_sample job = samples->jobs[i];
        present_names_of_owner(intake->store, NAME_OF_USER, &job.user, &job.uid, samples->time_ms / 1000);
        if (identify(samples, &job, &id) && is_known(id.uid))
            take_sample(intake, &id, job.sample);
    }
    g_autoptr(GList) gone = g_hash_table_get_keys(intake->unmatched);
    for (const GList *each = gone; each; each = each->next)
        close_series(intake, each->data);
}

bool node_samples_take(const struct request *request, const struct node_samples *samples, GError **error)
{
    if (!check(samples, error))
        return false;
    struct sampled_node node = { .cluster = samples->cluster, .host = samples->host };
    stored_series_read_node(request->store, &node);
    g_autoptr(GPtrArray) were_open = node.open;
    /*
     * Samples that are not later than the last are passed over, unless the last came from a clock that was
     * far ahead and these do not. That must not silence the node until then.
     */
    int64_t latest_believed_ms = g_get_real_time() / 1000 + CLOCK_LEAD_MS;
    if (samples->time_ms <= node.last_ms &&
        (node.last_ms <= latest_believed_ms || samples->time_ms > latest_believed_ms))
        return true;

    g_autoptr(GPtrArray) open = job_series_list_new();
    g_autoptr(GPtrArray) closed = job_series_list_new();
    g_autoptr(GHashTable) unmatched = g_hash_table_new(hash_job, is_same_job);
    g_autoptr(GHashTable) matched = g_hash_table_new(hash_job, is_same_job);
    node.open = open;
    struct intake intake = {
        .store = request->store,
        .samples = samples,
        .node = node,
        .unmatched = unmatched,
        .matched = matched,
        .closed = closed,
    };
    /* Each series that was open moves to one of the two new lists. */
    g_ptr_array_set_free_func(were_open, NULL);
    take_all(&intake, were_open);
    stored_series_write_node(request->store, &intake.node, closed);
    return true;
}
