#include "features/sync/idle_jobs.h"

#include "codec/wire_batch.h"

/* Asks the store's half about some jobs. `batch_jobs` is NULL where the scheduler cannot tell those apart. */
static table_t *ask_about(const struct sync *sync, const char *operation, const snapshot_t *jobs,
                          GHashTable *batch_jobs, GError **error)
{
    g_autoptr(params_t) params = params_new();
    g_autoptr(GString) interactive = g_string_new(NULL);
    g_autofree char *packed = wire_queue_pack(jobs, NULL);

    for (size_t i = 0; batch_jobs && i < jobs->jobs->len; i++) {
        const char *handle = snapshot_job(jobs, i)->handle;
        if (!g_hash_table_contains(batch_jobs, handle))
            g_string_append_printf(interactive, "%s%s", interactive->len ? "," : "", handle);
    }
    params_set(params, "runs", packed);
    if (interactive->len > 0)
        params_set(params, "interactive", interactive->str);
    return sync_ask(sync, operation, params, 0, error);
}

static snapshot_t *empty_like(const snapshot_t *queue)
{
    snapshot_t *part = snapshot_new(queue->cluster);

    part->taken = queue->taken;
    return part;
}

static bool report_failure(struct sync *sync, int64_t action, const char *cause, GError **error)
{
    g_autoptr(params_t) params = params_new();

    params_set_number(params, "action", action);
    params_set(params, "cause", cause);
    g_autoptr(table_t) receipt = sync_ask(sync, "sync-idle-failed", params, 0, error);
    return receipt != NULL;
}

/* A later pass finds the job's end in the history, and only then is it logged as cancelled. */
static bool cancel_if_still_due(struct sync *sync, const snapshot_t *started, size_t index,
                                GHashTable *batch_jobs, GError **error)
{
    const struct queued *job = snapshot_job(started, index);
    g_autoptr(snapshot_t) alone = empty_like(started);
    g_autoptr(GError) failure = NULL;

    snapshot_add(alone, job);
    g_autoptr(table_t) order = ask_about(sync, "sync-idle-cancel", alone, batch_jobs, error);
    if (!order || table_rows(order) == 0)
        return order != NULL;
    if (sync->scheduler->cancel(job, &failure)) {
        sync_complain(sync, "job %.100s is cancelled, since it has stayed idle after a warning", job->handle);
        return true;
    }
    sync_complain(sync, "the idle job %.100s could not be cancelled: %s", job->handle, failure->message);
    if (!error_is(failure, ERROR_CONFLICT))
        sync->counts.troubles++;
    return report_failure(sync, reply_number(order, 0, "action"), failure->message, error);
}

static bool tend(struct sync *sync, const snapshot_t *queue, GError **error)
{
    const bool can_cancel = scheduler_require(sync->scheduler, CAN_CANCEL_JOBS, NULL);
    g_autoptr(snapshot_t) started = empty_like(queue);
    g_autoptr(GHashTable) batch_jobs = NULL;

    for (size_t i = 0; i < queue->jobs->len; i++)
        if (snapshot_job(queue, i)->run.state != STATE_PENDING)
            snapshot_add(started, snapshot_job(queue, i));
    if (can_cancel && started->jobs->len > 0) {
        batch_jobs = sync->scheduler->list_batch_jobs(error);
        if (!batch_jobs)
            return false;
    }
    g_autoptr(table_t) due = ask_about(sync, "sync-idle", started, batch_jobs, error);
    for (size_t row = 0; due && can_cancel && row < table_rows(due); row++) {
        /* A job is named by its index in the queue that was sent, so a server can have no other touched. */
        const int64_t index = reply_number(due, row, "index");
        if (index >= 0 && index < started->jobs->len &&
            !cancel_if_still_due(sync, started, (size_t)index, batch_jobs, error))
            return false;
    }
    return due != NULL;
}

void sync_tend_idle_jobs(struct sync *sync, const snapshot_t *queue)
{
    g_autoptr(GError) failure = NULL;

    if (tend(sync, queue, &failure))
        return;
    sync_complain(sync, "idle jobs are left for the next pass: %s", failure->message);
    sync->counts.troubles++;
}
