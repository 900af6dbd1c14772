/* A waiting job that lacks funds is held in its scheduler, and released once it has them. */
#include "features/sync/sync.h"

#include "api/arguments.h"
#include "store/syncs.h"

#include <string.h>

static const char *cell(const table_t *table, size_t row, const char *name)
{
    struct value value = table_cell(table, row, name);

    return value.kind == VALUE_TEXT ? value.text : "";
}

/* By job: why it has to wait, or NULL if it may go. It borrows from the review. */
static GHashTable *verdicts_of(const table_t *review)
{
    GHashTable *verdicts = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t row = 0; row < table_rows(review); row++) {
        bool waits = strcmp(cell(review, row, "verdict"), "wait") == 0;
        g_hash_table_insert(verdicts, (void *)cell(review, row, "job"),
                            waits ? (void *)cell(review, row, "reason") : NULL);
    }
    return verdicts;
}

struct change {
    const struct queued *job;
    const char *reason; /* NULL to release it */
};

/* A hold is noted before it is made and forgotten after it is lifted, so that a kill cannot strand a job. */
static void plan_change(const struct sync *sync, const struct queued *job, GHashTable *verdicts,
                        GArray *changes)
{
    bool may_hold = g_strcmp0(config_get(sync->config, "bank", "hold_waiting"), "true") == 0;
    bool is_noted = !sync->source->marks_holds && job->is_held &&
                    syncs_has_held(sync->store, sync_cluster(sync), job->handle, job->run.submit);
    g_autoptr(GString) id = g_string_new(NULL);
    void *reason = NULL;

    run_append_id(id, &job->run);
    bool has_verdict = g_hash_table_lookup_extended(verdicts, id->str, NULL, &reason);
    bool holds = reason && may_hold && !job->is_held;
    if (holds || (has_verdict && !reason && (job->is_marked || is_noted)))
        g_array_append_vals(changes, &(struct change){ job, reason }, 1);
    if (is_noted || (holds && !sync->source->marks_holds))
        syncs_note_hold(sync->store, sync_cluster(sync), job->handle, job->run.submit, job->run.seen);
    else if (!sync->source->marks_holds)
        syncs_forget_hold(sync->store, sync_cluster(sync), job->handle);
}

/* The job may have started or been cancelled meanwhile, so a failure is no reason to leave the others. */
bool sync_set_hold(struct sync *sync, const struct queued *job, const char *reason)
{
    g_autoptr(GError) failure = NULL;

    if (!sync->source->set_hold(job, reason, &failure)) {
        sync_say(sync, "job %s could not be %s: %s", job->handle, reason ? "held" : "released",
                 failure->message);
        sync->counts.troubles++;
        return false;
    }
    if (reason)
        sync_say(sync, "job %s is held: %s", job->handle, reason);
    sync->counts.held += reason != NULL;
    sync->counts.released += !reason && job->is_held;
    return true;
}

/* A hold that another machine lifts is forgotten in the next pass, which finds the job free. */
static bool make_change(struct sync *sync, const snapshot_t *snapshot, const struct change *change,
                        GError **error)
{
    if (sync->actions)
        ADD_ROW(sync->actions, value_text("hold"), value_text(change->job->handle),
                value_quantity(change->job - snapshot_job(snapshot, 0)), value_text(change->reason));
    if (sync->actions || !sync_set_hold(sync, change->job, change->reason) || change->reason)
        return true;
    store_begin(sync->store, BEGIN_IMPORT);
    syncs_forget_hold(sync->store, sync_cluster(sync), change->job->handle);
    return store_commit(sync->store, error);
}

bool sync_enforce(struct sync *sync, const snapshot_t *snapshot, GError **error)
{
    g_autoptr(table_t) review = table_new();
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(struct change));

    if (!sync_call(sync, "queue-review", NULL, review, error))
        return false;
    g_autoptr(GHashTable) verdicts = verdicts_of(review);
    store_begin(sync->store, BEGIN_WRITE);
    for (size_t i = 0; i < snapshot->jobs->len; i++)
        if (snapshot_job(snapshot, i)->run.state == STATE_PENDING)
            plan_change(sync, snapshot_job(snapshot, i), verdicts, changes);
    syncs_forget_holds_unseen_since(sync->store, sync_cluster(sync), snapshot->taken - DAY);
    bool is_sound = store_commit(sync->store, error);
    for (size_t i = 0; is_sound && i < changes->len; i++)
        is_sound = make_change(sync, snapshot, &g_array_index(changes, struct change, i), error);
    return is_sound;
}
