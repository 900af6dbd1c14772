#include "watch/follower.h"

#include "watch/node_probes.h"

/* The scheduler serves everybody, so it is asked seldom unless something has happened. */
#define RUNNING_REFRESH_MS 30000
#define WAITING_REFRESH_MS 5000
#define URGENT_REFRESH_MS 1000
#define CLEANUP_REFRESHES 30
#define POLL_US 200000
#define SAMPLE_LEEWAY_MS 200 /* frames are taken this long after the samples are due */

/* A question to the scheduler, in a thread of its own so that a slow answer cannot freeze a view. */
struct inquiry {
    struct search search;
    GPtrArray *jobs; /* NULL if it failed */
    bool wants_usage;
    int is_done;
};

struct follower {
    struct event_base *base;
    timeline_t *history;
    struct following following;
    fleet_t *fleet;
    struct event *frame_timer, *poll_timer;
    struct inquiry *inquiry;
    int64_t asked_ms;
    int64_t frames;
    int cleanup_refreshes, failed_refreshes;
    bool is_suspicious; /* the job's processes have just vanished */
    bool is_done;
    GError *error;
};

static struct timeval timeval_of(int64_t milliseconds)
{
    return (struct timeval){ milliseconds / 1000, milliseconds % 1000 * 1000 };
}

static bool has_answers(const struct frame *frame)
{
    for (size_t i = 0; frame && i < frame->samples->len; i++)
        if (((const struct sample *)frame->samples->pdata[i])->source)
            return true;
    return false;
}

static void announce(follower_t *follower)
{
    if (follower->following.changed)
        follower->following.changed(follower->following.data);
    if (follower->error || (follower->is_done && !follower->following.outlasts_job))
        event_base_loopbreak(follower->base);
}

static void take_frame(follower_t *follower)
{
    struct frame *frame = fleet_frame(follower->fleet);

    follower->is_suspicious |= frame_has_processes(follower->history->latest) && !frame_has_processes(frame);
    if (follower->following.recording && !follower->error)
        recording_add_frame(follower->following.recording, frame, &follower->error);
    timeline_add(follower->history, frame);
    follower->is_done = ++follower->frames == follower->following.frames;
    if (follower->is_done)
        event_del(follower->frame_timer);
    const struct adapter *adapter = follower->following.search.adapter;
    if (follower->frames == 1 && follower->is_done && !has_answers(frame) && adapter->add_usage)
        adapter->add_usage(follower->history->job);
    announce(follower);
}

static void on_frame_due(G_GNUC_UNUSED evutil_socket_t file, G_GNUC_UNUSED short what, void *data)
{
    follower_t *follower = data;
    struct timeval interval = timeval_of(follower->following.interval_ms);

    if (follower->frames == 1)
        event_add(follower->frame_timer, &interval);
    take_frame(follower);
}

static void on_settled(void *data)
{
    follower_t *follower = data;
    int64_t leeway_ms = follower->frames == 0 ? SAMPLE_LEEWAY_MS : 0;
    struct timeval first = timeval_of(follower->following.interval_ms + leeway_ms);

    event_add(follower->frame_timer, &first);
    take_frame(follower);
}

static void stop_probes(follower_t *follower)
{
    event_del(follower->frame_timer);
    fleet_stop(g_steal_pointer(&follower->fleet));
}

static void start_probes(follower_t *follower)
{
    const struct following *following = &follower->following;
    struct mission mission = { following->search.adapter, follower->history->job, following->interval_ms,
                               following->frames == 1 };

    if (mission.job->allocations->len > 0 && !job_has_ended(mission.job))
        follower->fleet = fleet_start(follower->base, &mission, on_settled, follower);
}

/* The job as it was watched, with what the scheduler says of its end; `report` is NULL if it says nothing. */
static struct job *ended_job(const timeline_t *history, const struct job *report)
{
    if (report && history->frames == 0)
        return shape_copy(&job_shape, report);
    struct job *job = shape_copy(&job_shape, history->job);
    const struct frame *last = history->last_busy ? history->last_busy : history->latest;

    if (last && job_is(job, JOB_RUNNING) && is_known(job->elapsed_ms))
        job->elapsed_ms += MAX(0, last->time_ms - job->as_of_ms);
    job->as_of_ms = g_get_real_time() / 1000;
    set_text(&job->state, report ? report->state : JOB_ENDED);
    set_text(&job->reason, report ? report->reason : NULL);
    job->cpu_ms = report ? report->cpu_ms : UNKNOWN;
    job->mem_used_bytes = report ? report->mem_used_bytes : UNKNOWN;
    if (report && is_known(report->elapsed_ms))
        job->elapsed_ms = report->elapsed_ms;
    return job;
}

/* While Slurm cleans up after a job that it will run again, the job looks as if it had ended. */
static bool may_run_again(const struct job *job)
{
    return g_strv_contains((const char *[]){ "COMPLETING", "REQUEUED", "PREEMPTED", "NODE_FAIL", NULL },
                           job->state);
}

static void take_answer(follower_t *follower, const struct job *report)
{
    bool has_ended = !report || job_has_ended(report);
    struct job *job = has_ended ? ended_job(follower->history, report) : shape_copy(&job_shape, report);

    if (follower->following.recording && !follower->error)
        recording_add_job(follower->following.recording, job, &follower->error);
    if (timeline_set_job(follower->history, job) || has_ended)
        stop_probes(follower);
    if (follower->fleet)
        fleet_carry_on(follower->fleet, job->state);
    else
        start_probes(follower);
    follower->cleanup_refreshes = has_ended ? follower->cleanup_refreshes + 1 : 0;
    follower->is_done = has_ended && (!may_run_again(job) || follower->cleanup_refreshes > CLEANUP_REFRESHES);
    announce(follower);
}

static void *inquire(void *data)
{
    struct inquiry *inquiry = data;
    const struct adapter *adapter = inquiry->search.adapter;
    g_autoptr(GError) error = NULL;

    inquiry->jobs = lookup_by_id(&inquiry->search, &error);
    /* It has left the queue, whatever ails the accounting. */
    if (error_is(error, ERROR_INPUT))
        inquiry->jobs = job_list_new();
    if (inquiry->wants_usage && adapter->add_usage && inquiry->jobs && inquiry->jobs->len == 1)
        adapter->add_usage(inquiry->jobs->pdata[0]);
    g_atomic_int_set(&inquiry->is_done, 1);
    return NULL;
}

static int64_t refresh_pause_ms(const follower_t *follower)
{
    if (follower->failed_refreshes > 0)
        return MIN(RUNNING_REFRESH_MS, WAITING_REFRESH_MS * follower->failed_refreshes);
    if (job_has_ended(follower->history->job) || follower->is_suspicious)
        return URGENT_REFRESH_MS;
    if (!follower->fleet)
        return WAITING_REFRESH_MS;
    if (fleet_has_losses(follower->fleet))
        return URGENT_REFRESH_MS;
    return frame_has_processes(follower->history->latest) ? RUNNING_REFRESH_MS : 2 * WAITING_REFRESH_MS;
}

static void collect_answer(follower_t *follower)
{
    g_autofree struct inquiry *inquiry = g_steal_pointer(&follower->inquiry);
    g_autoptr(GPtrArray) jobs = inquiry->jobs;

    follower->failed_refreshes = jobs ? 0 : follower->failed_refreshes + 1;
    if (jobs && !follower->is_done)
        take_answer(follower, jobs->len ? jobs->pdata[jobs->len - 1] : NULL);
}

static void on_poll(G_GNUC_UNUSED evutil_socket_t file, G_GNUC_UNUSED short what, void *data)
{
    follower_t *follower = data;
    const struct frame *latest = follower->history->latest;
    int64_t now_ms = g_get_monotonic_time() / 1000;

    if (follower->inquiry && g_atomic_int_get(&follower->inquiry->is_done)) {
        collect_answer(follower);
        follower->asked_ms = now_ms;
    } else if (follower->is_done) {
        stop_probes(follower);
    } else if (!follower->inquiry && now_ms - follower->asked_ms >= refresh_pause_ms(follower)) {
        follower->is_suspicious = false;
        follower->inquiry = g_new(struct inquiry, 1);
        *follower->inquiry =
            (struct inquiry){ follower->following.search,
                              .wants_usage = follower->fleet && latest && !has_answers(latest) };
        g_thread_unref(g_thread_new("inquiry", inquire, follower->inquiry));
    }
}

follower_t *follower_start(struct event_base *base, timeline_t *history, const struct following *following)
{
    follower_t *follower = g_new(follower_t, 1);

    *follower = (follower_t){ base, history, *following, .asked_ms = g_get_monotonic_time() / 1000 };
    follower->following.search.query.id = g_intern_string(history->job->id);
    follower->frame_timer = event_new(base, -1, EV_PERSIST, on_frame_due, follower);
    follower->poll_timer = event_new(base, -1, EV_PERSIST, on_poll, follower);
    if (following->frames != 1 || following->recording)
        event_add(follower->poll_timer, &(struct timeval){ .tv_usec = POLL_US });
    start_probes(follower);
    return follower;
}

bool follower_stop(follower_t *follower, GError **error)
{
    bool succeeded = !follower->error;

    stop_probes(follower);
    follower->is_done = true;
    /* A thread that still waits for the scheduler keeps its inquiry, and ends with the process. */
    if (follower->inquiry && g_atomic_int_get(&follower->inquiry->is_done))
        collect_answer(follower);
    if (follower->error)
        g_propagate_error(error, follower->error);
    event_free(follower->frame_timer);
    event_free(follower->poll_timer);
    g_free(follower);
    return succeeded;
}
