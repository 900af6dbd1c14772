/*
 * The store's half of what `sync` does about idle jobs; features/sync/idle_jobs.c is the other. Each
 * cancellation is decided on a look of its own, and is logged before it is made. So only one process is told
 * to make it, and a kill cannot hide it.
 */
#include "features/idle/cases.h"
#include "features/idle/operations.h"
#include "features/outbox/kinds.h"
#include "features/sync/store_half.h"
#include "store/present_names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#define OLDEST_QUEUE MINUTE

/* Returns the request's queue with present names, or NULL, and begins a review. The caller frees both. */
static snapshot_t *begin(const struct request *request, struct idle_review *review, GError **error)
{
    struct synced_cluster cluster;

    if (!synced_cluster_find(request, &cluster, error))
        return NULL;
    g_autoptr(snapshot_t) queue = queue_of_request(request, NULL, error);
    if (!queue)
        return NULL;
    if (!notice_kind_is_on(request->config, NOTICE_IDLE_JOB)) {
        g_set_error(error, COREHOUR_ERROR, ERROR_REFUSED, "the site does not send the notice idle_job");
        return NULL;
    }
    if (llabs(time(NULL) - queue->taken) > OLDEST_QUEUE) {
        g_set_error(
            error, COREHOUR_ERROR, ERROR_REFUSED,
            "the queue was read over a minute ago, or the clocks of its machine and the store's differ");
        return NULL;
    }
    present_names_of_queue(request->store, queue);
    idle_review_begin(review, request, scheduler_require(cluster.scheduler, CAN_CANCEL_JOBS, NULL));
    return g_steal_pointer(&queue);
}

/* Returns the handles as a set, which borrows them. */
static GHashTable *set_of(char **handles)
{
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);

    for (; *handles; handles++)
        g_hash_table_add(set, *handles);
    return set;
}

static bool sync_idle(const struct request *request, table_t *result, GError **error)
{
    g_auto(idle_review_t) review = { 0 };
    g_autoptr(snapshot_t) queue = begin(request, &review, error);
    g_auto(GStrv) handles = params_list(request->params, "interactive");
    g_autoptr(GHashTable) interactive = set_of(handles);
    int64_t due = 0;

    if (!queue)
        return false;
    const int64_t room = MAX(idle_review_room(&review), 0);
    ADD_COLUMNS(result, { "index", COLUMN_NUMBER });
    for (size_t i = 0; i < queue->jobs->len; i++) {
        const struct queued *job = snapshot_job(queue, i);
        if (job->run.state == STATE_PENDING ||
            !idle_review_job(&review, &job->run, g_hash_table_contains(interactive, job->handle)))
            continue;
        if (++due <= room)
            ADD_ROW(result, value_quantity((int64_t)i));
    }
    idle_review_close_rest(&review);
    if (due > room)
        table_add_note(result,
                       "%" PRId64 " idle jobs are left running, since cancel_limit allows %" PRId64
                       " in an hour",
                       due - room, review.policy.cancel_limit);
    return true;
}

static const struct parameter queue_parameters[] = {
    { "runs", "QUEUE", "the packed queue" },
    { "interactive", "HANDLES", "its jobs that are no batch jobs", .type = PARAMETER_LIST },
    { 0 },
};

const struct operation sync_idle_operation = {
    .name = "sync-idle",
    .summary = "For `sync`: warn the owners of idle jobs, and say which jobs are due to be cancelled",
    .parameters = { sync_parameters, queue_parameters },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES,
    .run = sync_idle,
};

static bool sync_idle_cancel(const struct request *request, table_t *result, GError **error)
{
    g_auto(idle_review_t) review = { 0 };
    g_autoptr(snapshot_t) queue = begin(request, &review, error);

    if (!queue)
        return false;
    if (queue->jobs->len != 1)
        return fail(error, ERROR_USAGE, "the queue must have just one job");
    struct idle_action *action =
        idle_review_job(&review, &snapshot_job(queue, 0)->run, params_text(request->params, "interactive"));
    ADD_COLUMNS(result, { "action", COLUMN_NUMBER });
    if (!action || idle_review_room(&review) <= 0)
        return true;
    idle_case_advance(request, action, IDLE_CANCELLING, NULL);
    ADD_ROW(result, value_quantity(action->id));
    return true;
}

const struct operation sync_idle_cancel_operation = {
    .name = "sync-idle-cancel",
    .summary = "For `sync`: look at one idle job afresh, and give a row if it is to be cancelled now",
    .parameters = { sync_parameters, queue_parameters },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES,
    .run = sync_idle_cancel,
};

static bool sync_idle_failed(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GArray) open = idle_actions_open(request->store, cluster_of_request(request));
    g_autofree char *start = g_strndup(params_get(request->params, "cause"), 500);
    g_autofree char *cause = g_utf8_make_valid(start, -1);

    ADD_COLUMNS(result, { "job", COLUMN_TEXT });
    for (size_t i = 0; i < open->len; i++) {
        struct idle_action *action = &g_array_index(open, struct idle_action, i);
        if (action->id != params_number(request->params, "action", UNKNOWN) ||
            action->kind != IDLE_CANCELLING)
            continue;
        idle_case_advance(request, action, IDLE_FAILED, cause);
        ADD_ROW(result, value_text(action->job));
    }
    return true;
}

const struct operation sync_idle_failed_operation = {
    .name = "sync-idle-failed",
    .summary = "For `sync`: log that an idle job could not be cancelled",
    .parameters = { sync_parameters,
                    PARAMETERS({ "action", "ID", "as sync-idle-cancel gave it", .type = PARAMETER_COUNT,
                                 .is_required = true },
                               { "cause", "TEXT", "what the scheduler said", .is_required = true }) },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES,
    .run = sync_idle_failed,
};
