/*
 * The store's half of holding jobs. A waiting job that lacks funds is held in its scheduler, and released
 * once it has them. Where the scheduler cannot say which holds are ours, the store remembers. A hold is noted
 * before it is made and forgotten after it is lifted, so that a kill cannot strand a job.
 */
#include "features/bank/operations.h"
#include "features/sync/operations.h"
#include "features/sync/store_half.h"
#include "store/ledger.h"
#include "store/present_names.h"
#include "store/refusals.h"
#include "store/syncs.h"

static const char *cell(const table_t *table, size_t row, const char *name)
{
    struct value value = table_cell(table, row, name);

    return value.kind == VALUE_TEXT ? value.text : "";
}

struct verdict {
    const char *reason; /* why the job has to wait, or NULL if it may go */
    bool waits_its_turn;
};

/* Maps each job's id to a struct verdict. It borrows from the review. */
static GHashTable *verdicts_of(const table_t *review)
{
    GHashTable *verdicts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

    for (size_t row = 0; row < table_rows(review); row++) {
        bool waits = g_str_equal(cell(review, row, "verdict"), "wait");
        struct verdict *verdict = g_new(struct verdict, 1);
        verdict->reason = waits ? cell(review, row, "reason") : NULL;
        verdict->waits_its_turn = quantity_of_value(table_cell(review, row, "waits_its_turn")) == 1;
        g_hash_table_insert(verdicts, (void *)cell(review, row, "job"), verdict);
    }
    return verdicts;
}

/* What the site makes of the bank's verdicts. */
struct policy {
    bool may_hold;
    bool has_bank; /* without one, a verdict is no news to a job's owner */
};

/* It was released by hand. Were it held again by somebody else, the mark would make that hold ours. */
static bool has_stale_mark(const struct queued *job)
{
    return job->is_marked && !job->is_held;
}

/* Adds a row if the waiting job at this index is to be held or released, and keeps its notes up to date. */
static void plan_change(const struct synced_cluster *cluster, const struct queued *job, size_t index,
                        GHashTable *verdicts, struct policy policy, table_t *changes)
{
    const bool needs_notes = !cluster->scheduler->marks_holds;
    g_autofree char *noted_tasks = NULL;
    const bool is_noted = needs_notes && (job->is_held || job->held_tasks) &&
                          syncs_has_held(cluster->store, cluster->name, job, &noted_tasks);
    const char *spared = is_noted ? noted_tasks : job->held_tasks; /* the tasks that somebody else holds */
    const bool is_ours = is_noted || (job->is_marked && job->is_held);
    g_autoptr(GString) id = g_string_new(NULL);

    run_append_id(id, &job->run);
    const struct verdict *verdict = g_hash_table_lookup(verdicts, id->str);
    const char *reason = verdict ? verdict->reason : NULL;
    bool holds = reason && policy.may_hold && !job->is_held;
    bool releases = verdict && !reason && (job->is_marked || is_noted);
    if (holds || releases || has_stale_mark(job))
        ADD_ROW(changes, value_quantity((int64_t)index), value_text(job->handle),
                value_text(holds ? reason : NULL), value_text(spared));
    if (reason && (holds || is_ours || policy.has_bank))
        refusals_add(cluster->store, cluster->name, &job->run, holds || is_ours, verdict->waits_its_turn,
                     reason);
    if (!needs_notes)
        return;
    if (is_noted || holds)
        syncs_note_hold(cluster->store, cluster->name, job, spared);
    else
        syncs_forget_hold(cluster->store, cluster->name, job->handle);
}

/* Gives a row for each job to hold, with the reason, and for each to release, with none. */
static bool sync_holds(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(table_t) review = table_new();
    struct synced_cluster cluster;

    if (!synced_cluster_find(request, &cluster, error))
        return false;
    g_autoptr(snapshot_t) queue = queue_of_request(request, NULL, error);
    if (!queue)
        return false;
    g_autoptr(params_t) params = params_new();
    params_set(params, "cluster", cluster.name);
    const struct request asked = local_request(request->store, params, request->config);
    if (!operation_call(&queue_review_operation, &asked, review, error))
        return false;

    table_add_notes(result, review->notes);
    g_autoptr(GHashTable) verdicts = verdicts_of(review);
    bool may_hold = g_strcmp0(config_get(request->config, "bank", "hold_waiting"), "true") == 0;
    /* The setting is for all of a site's clusters, so one that cannot hold jobs is still synced. */
    g_autoptr(GError) lack = NULL;
    if (may_hold && !scheduler_require(cluster.scheduler, CAN_HOLD_JOBS, &lack)) {
        table_add_note(result, "warning: hold_waiting has no effect here: %s", lack->message);
        may_hold = false;
    }
    ADD_COLUMNS(result, { "index", COLUMN_NUMBER }, { "handle", COLUMN_TEXT }, { "reason", COLUMN_TEXT },
                { "spared", COLUMN_TEXT });
    store_begin(cluster.store, BEGIN_WRITE);
    const struct policy policy = { .may_hold = may_hold, .has_bank = ledger_is_in_use(cluster.store) };
    present_names_of_queue(cluster.store, queue);
    refusals_clear(cluster.store, cluster.name);
    for (size_t i = 0; i < queue->jobs->len; i++) {
        const struct queued *job = snapshot_job(queue, i);
        if (job->run.state == STATE_PENDING)
            plan_change(&cluster, job, i, verdicts, policy, result);
        else if (has_stale_mark(job))
            ADD_ROW(result, value_quantity((int64_t)i), value_text(job->handle), value_text(NULL),
                    value_text(NULL));
    }
    syncs_forget_holds_unseen_since(cluster.store, cluster.name, queue->taken - DAY);
    return store_commit(cluster.store, error);
}

const struct operation sync_holds_operation = {
    .name = "sync-holds",
    .summary = "For `sync`: say which waiting jobs to hold, and which to release",
    .parameters = { sync_parameters, PARAMETERS({ "runs", "QUEUE", "the packed queue" }) },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES_IN_BATCHES,
    .run = sync_holds,
};

static bool sync_released(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_auto(GStrv) handles = g_strsplit(params_get(request->params, "handles"), "\n", -1);

    ADD_COLUMNS(result, { "handle", COLUMN_TEXT });
    for (char **handle = handles; *handle; handle++) {
        if (!**handle)
            continue;
        syncs_forget_hold(request->store, cluster_of_request(request), *handle);
        refusals_note_not_held(request->store, cluster_of_request(request), *handle);
        ADD_ROW(result, value_text(*handle));
    }
    return true;
}

const struct operation sync_released_operation = {
    .name = "sync-released",
    .summary = "For `sync`: forget the holds that have been lifted or refused",
    .parameters = { sync_parameters,
                    PARAMETERS({ "handles", "TEXT", "a line for each job, as the scheduler calls it",
                                 .is_required = true }) },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES,
    .run = sync_released,
};

static void add_refusal(const struct refusal *refusal, void *result)
{
    ADD_ROW(result, value_text(refusal->id), value_quantity(refusal->submit), value_integer(refusal->is_held),
            value_text(refusal->reason));
}

static bool job_refusals(const struct request *request, table_t *result, GError **error)
{
    const char *named = params_text(request->params, "user");
    const char *user = named ? named : request->caller.user;

    if (!reads_everything(&request->caller) && g_strcmp0(user, request->caller.user) != 0)
        return fail(error, ERROR_FORBIDDEN, "you may ask only about your own jobs");
    ADD_COLUMNS(result, { "job", COLUMN_TEXT }, { "submit", COLUMN_TIME }, { "held", COLUMN_NUMBER },
                { "reason", COLUMN_TEXT });
    refusals_read(request->store, user, params_number(request->params, "number", UNKNOWN), add_refusal,
                  result);
    return true;
}

const struct operation job_refusals_operation = {
    .name = "job-refusals",
    .summary = "For `job`: list a user's waiting jobs that the bank refuses, and why",
    .parameters = { PARAMETERS({ "user", "NAME", "their owner (default: you)" },
                               { "number", "N", "only this job or array", .type = PARAMETER_COUNT }) },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = job_refusals,
};
