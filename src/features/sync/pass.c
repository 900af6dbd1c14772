#include "features/sync/pass.h"

#include "base/text.h"
#include "codec/wire_batch.h"
#include "features/sync/holding.h"
#include "features/sync/idle_jobs.h"

#include <inttypes.h>

#define MAX_NAMED 20 /* lost runs, in one pass */

/* Learns the cluster's stored name, and how far its history has been read. */
static bool begin_pass(struct sync *sync, GError **error)
{
    g_autoptr(params_t) params = params_new();

    if (is_known(sync->since))
        params_set_number(params, "since", sync->since);
    if (sync->rereads)
        params_set(params, "reread", "true");
    g_autoptr(table_t) reply = sync_ask(sync, "sync-begin", params, 1, error);
    if (!reply)
        return false;
    if (!reply_text(reply, 0, "cluster"))
        return fail(error, ERROR_FAILED,
                    "the server's answer names no cluster; it must run the same version of corehour");
    sync->history.options.cluster = g_intern_string(reply_text(reply, 0, "cluster"));
    sync->tends_idle_jobs = reply_number(reply, 0, "idle_job") == 1;
    sync->bookmark = (struct bookmark){ .since = reply_number(reply, 0, "since"),
                                        .until = reply_number(reply, 0, "until"),
                                        .files = g_strdup(reply_text(reply, 0, "files")) };
    return true;
}

/* Has the batch stored, and then the bookmark. */
static bool send_history(struct sync *sync, const batch_t *batch, GError **error)
{
    g_autoptr(params_t) params = params_new();
    g_autofree char *packed = wire_batch_pack(batch);

    params_set(params, "runs", packed);
    params_set_number(params, "since", sync->bookmark.since);
    params_set_number(params, "until", sync->bookmark.until);
    if (sync->bookmark.files)
        params_set(params, "files", sync->bookmark.files);
    g_autoptr(table_t) reply = sync_ask(sync, "sync-history", params, 1, error);
    if (!reply)
        return false;
    sync->counts.new += reply_number(reply, 0, "new");
    sync->counts.updated += reply_number(reply, 0, "updated");
    return sync_check_import(sync, reply_number(reply, 0, "skipped"), reply_number(reply, 0, "logs_failed"),
                             error);
}

static bool deliver_history(batch_t *delivered, void *data, GError **error)
{
    struct sync *sync = data;
    g_autoptr(batch_t) batch = delivered;

    sync->records_read += batch->runs->len;
    sync->show_progress(sync->records_read, batch->progress);
    return send_history(sync, batch, error);
}

/* Asks the scheduler for the ends of running jobs that have left its queue. They come as history does. */
static void look_up(struct sync *sync, const char *packed_runs)
{
    g_autoptr(GError) failure = NULL;

    if (!packed_runs || !sync->scheduler->look_up)
        return;
    g_autoptr(batch_t) missing = wire_batch_unpack(packed_runs, &failure);
    if (!missing || !sync->scheduler->look_up(&sync->history, missing->runs, &failure)) {
        sync_complain(sync, "jobs that have left the queue could not be looked up: %s", failure->message);
        sync->counts.troubles++;
    }
}

static bool send_queue(struct sync *sync, const char *packed_queue, GError **error)
{
    g_autoptr(params_t) params = params_new();

    params_set(params, "runs", packed_queue);
    g_autoptr(table_t) reply = sync_ask(sync, "sync-queue", params, 1, error);
    if (!reply)
        return false;
    sync->counts.running = reply_number(reply, 0, "running");
    sync->counts.waiting = reply_number(reply, 0, "waiting");
    if (!sync_check_import(sync, reply_number(reply, 0, "skipped"), reply_number(reply, 0, "logs_failed"),
                           error))
        return false;
    look_up(sync, reply_text(reply, 0, "missing"));
    return true;
}

static void name_lost_run(const struct sync *sync, const table_t *lost, size_t row)
{
    const char *user = reply_text(lost, row, "user");
    g_autoptr(GString) seen = g_string_new(NULL);

    zone_append_time(sync->history.options.zone, seen, reply_number(lost, row, "seen"), false);
    sync_complain(
        sync,
        "job %s of %s is lost: it has left the queue, and the scheduler has no record of its end. It "
        "counts up to %s, when it was last seen",
        reply_text(lost, row, "job"), user ? user : "an unknown user", seen->str);
}

/* Counts the lost runs, and names those that no earlier pass of this process has named. */
static bool report_lost(struct sync *sync, const snapshot_t *queue, GError **error)
{
    g_autoptr(params_t) params = params_new();
    int64_t newly_lost = 0;

    params_set_number(params, "taken", queue->taken);
    g_autoptr(table_t) lost = sync_ask(sync, "sync-lost", params, 0, error);
    if (!lost)
        return false;
    sync->counts.lost = (int64_t)table_rows(lost);
    for (size_t row = 0; row < table_rows(lost); row++) {
        bool is_news = g_hash_table_add(sync->said_lost, GSIZE_TO_POINTER(reply_number(lost, row, "run")));
        if (!is_news)
            continue;
        newly_lost++;
        if (newly_lost <= MAX_NAMED)
            name_lost_run(sync, lost, row);
    }
    if (newly_lost > MAX_NAMED)
        sync_complain(sync, "and %" PRId64 " more lost job%s", newly_lost - MAX_NAMED,
                      plural(newly_lost - MAX_NAMED));
    return true;
}

static bool update_capacity(struct sync *sync, int64_t now, GError **error)
{
    g_autoptr(GArray) capacities = capacities_new();
    g_autoptr(GError) failure = NULL;

    if (!sync->scheduler->read_capacity(&sync->history, sync->bookmark.since, capacities, &failure)) {
        sync_complain(sync, "the cluster's capacity was not updated: %s", failure->message);
        sync->counts.troubles++;
        return true;
    }
    /* Capacities travel in a packed queue, which here has no jobs. */
    g_autoptr(snapshot_t) no_jobs = snapshot_new(sync->history.options.cluster);
    no_jobs->taken = now;
    g_autofree char *packed = wire_queue_pack(no_jobs, capacities);
    g_autoptr(params_t) params = params_new();
    params_set(params, "runs", packed);
    params_set_number(params, "since", sync->bookmark.since);
    g_autoptr(table_t) receipt = sync_ask(sync, "sync-capacity", params, 0, error);
    return receipt != NULL;
}

static bool run_steps(struct sync *sync, GError **error)
{
    if (!begin_pass(sync, error) || !sync->scheduler->read_history(&sync->history, &sync->bookmark, error))
        return false;
    /* The bookmark is saved even if there was nothing to deliver. */
    g_autoptr(batch_t) no_runs = batch_new("the history");
    if (!send_history(sync, no_runs, error))
        return false;

    /* The queue comes after the history, which may take hours, so that holds are decided on a fresh one. */
    g_autoptr(snapshot_t) queue = snapshot_new(sync->history.options.cluster);
    if (!sync->scheduler->read_queue(&sync->history, queue, error))
        return false;
    if (sync->tends_idle_jobs)
        sync_tend_idle_jobs(sync, queue);
    g_autofree char *packed_queue = wire_queue_pack(queue, NULL);
    if (!send_queue(sync, packed_queue, error) || !report_lost(sync, queue, error) ||
        !sync_update_holds(sync, queue, packed_queue, error))
        return false;
    return update_capacity(sync, queue->taken, error);
}

bool sync_pass(struct sync *sync, GError **error)
{
    sync->counts = (struct sync_counts){ 0 };
    sync->records_read = 0;
    sync->history.deliver = deliver_history;
    sync->history.data = sync;
    bool is_done = run_steps(sync, error);
    g_clear_pointer(&sync->bookmark.files, g_free);
    return is_done;
}
