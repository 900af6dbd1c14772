#include "features/idle/cases.h"

#include "features/idle/letters.h"
#include "features/projects/project_of.h"
#include "store/runs.h"

#include <inttypes.h>
#include <time.h>

#define SUSPENSION_SLACK_MS 5000     /* a queue's times are in whole seconds, and take a while to print */
#define CANCELLING_TIME (5 * MINUTE) /* after this, the process that was to cancel a job is given up */
#define RECORD_TIME DAY              /* how long the record of a job's end is waited for */
#define RETRY_TIME (15 * MINUTE)
#define REMINDER_TIME DAY /* between two warnings of one job that do not speak of cancelling */

static char *key_of(const char *job, int64_t start)
{
    return g_strdup_printf("%s %" PRId64, job, start);
}

void idle_review_begin(struct idle_review *review, const struct request *request, bool can_cancel)
{
    const int64_t now_ms = g_get_real_time() / 1000;

    *review = (struct idle_review){
        .request = request,
        .cluster = cluster_of_request(request),
        .can_cancel = can_cancel,
        .now = now_ms / 1000,
        .lookout = lookout_new(request->store, now_ms),
        .open = idle_actions_open(request->store, cluster_of_request(request)),
        .unseen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    idle_policy_read(request, &review->policy);
    for (size_t i = 0; i < review->open->len; i++) {
        struct idle_action *action = &g_array_index(review->open, struct idle_action, i);
        g_hash_table_insert(review->unseen, key_of(action->job, action->start), action);
    }
}

void idle_review_clear(struct idle_review *review)
{
    idle_policy_clear(&review->policy);
    lookout_free(review->lookout);
    g_clear_pointer(&review->unseen, g_hash_table_unref);
    g_clear_pointer(&review->open, g_array_unref);
}

void idle_case_advance(const struct request *request, struct idle_action *action, enum idle_action_kind kind,
                       const char *note)
{
    action->kind = kind;
    action->time = time(NULL);
    action->note = note;
    if (kind == IDLE_CLEARED || kind == IDLE_FAILED)
        action->idle_ms = UNKNOWN;
    idle_actions_add(request->store, action);
    if (kind == IDLE_CLEARED)
        idle_warning_withdraw(request->store, action);
    if (kind == IDLE_CANCELLED)
        idle_letter_queue(request, action, NULL);
}

/* What a look has found of one job. */
struct finding {
    const struct run *run;
    const char *job;
    struct idleness idleness;
    const char *exemption;
    bool may_be_cancelled; /* in its partition */
};

static bool is_long_idle(const struct idle_review *review, const struct finding *finding, enum idle_part part)
{
    const int64_t after = review->policy.after[part];

    return after > 0 && finding->idleness.idle_ms[part] / 1000 >= after;
}

static void warn_if_idle(const struct idle_review *review, const struct finding *finding)
{
    const struct request *request = review->request;
    const enum idle_part part = is_long_idle(review, finding, IDLE_GPUS) ? IDLE_GPUS : IDLE_CORES;
    const struct run *run = finding->run;

    if (finding->exemption || !run->user || !is_long_idle(review, finding, part))
        return;
    struct idle_action warning = {
        .time = review->now,
        .kind = IDLE_WARNED,
        .cluster = review->cluster,
        .job = finding->job,
        .start = run->start,
        .user = run->user,
        .project = project_of(run, request->config, request->store),
        .partition = run->partition,
        .part = part,
        .idle_ms = finding->idleness.idle_ms[part],
        .warned_idle_ms = finding->idleness.idle_ms[part],
        .mark_ms = finding->idleness.mark_ms[part],
        .suspended_ms = finding->idleness.suspended_ms,
        .grace = finding->may_be_cancelled ? review->policy.grace : UNKNOWN,
    };
    if (!finding->may_be_cancelled &&
        idle_actions_last_warning(request->store, &warning) > review->now - REMINDER_TIME)
        return;
    idle_actions_add(request->store, &warning);
    idle_letter_queue(request, &warning, run->name);
}

/* Returns why the warning holds no longer, or NULL. While samples are only late, it neither holds nor ends.
 */
static const char *reason_to_clear(const struct idle_review *review, const struct finding *finding,
                                   const struct idle_action *action)
{
    const struct idleness *idleness = &finding->idleness;

    if (finding->exemption)
        return finding->exemption;
    if (idleness->doubt == DOUBT_SUSPENDED ||
        idleness->suspended_ms > action->suspended_ms + SUSPENSION_SLACK_MS)
        return "it was suspended";
    if (g_strcmp0(finding->run->user, action->user) != 0)
        return "it has another owner";
    if (finding->may_be_cancelled != is_known(action->grace) || review->policy.after[action->part] == 0)
        return "the site's settings have changed";
    if (idleness->doubt == DOUBT_NONE &&
        (idleness->idle_ms[action->part] <= 0 || idleness->mark_ms[action->part] != action->mark_ms))
        return "it has been busy, or samples are missing";
    return NULL;
}

/*
 * The grace period must be over by the judge's clock, and by the nodes' clocks, and the idle stretch must
 * have grown by as much. So no single clock that is wrong or is set can cut it short.
 */
static bool has_had_its_grace(const struct idle_review *review, const struct finding *finding,
                              const struct idle_action *action)
{
    const struct notice_status warning = idle_warning_status(review->request->store, action);
    const int64_t grace = MAX(action->grace, review->policy.grace);

    if (warning.state != NOTICE_SENT || !is_known(warning.sent))
        return false;
    return MIN(review->now, finding->idleness.sampled_ms / 1000) > warning.sent + grace &&
           (finding->idleness.idle_ms[action->part] - action->warned_idle_ms) / 1000 >= grace;
}

static bool is_due(const struct idle_review *review, const struct finding *finding,
                   const struct idle_action *action)
{
    if (action->kind == IDLE_FAILED && review->now < action->time + RETRY_TIME)
        return false;
    return finding->may_be_cancelled && is_long_idle(review, finding, action->part) &&
           has_had_its_grace(review, finding, action);
}

struct attempt {
    const struct idle_action *action;
    enum run_state state;
};

static void take_state(const struct stored_run *stored, void *data)
{
    struct attempt *attempt = data;
    const struct run *run = &stored->run;
    g_autoptr(GString) job = g_string_new(NULL);

    run_append_id(job, run);
    if (run->start == attempt->action->start && g_str_equal(job->str, attempt->action->job) &&
        g_strcmp0(run->cluster, attempt->action->cluster) == 0)
        attempt->state = run->state;
}

/* Returns the state of the case's attempt in the store, or STATE_UNRECOGNISED if it is not there. */
static enum run_state recorded_state(const struct idle_review *review, const struct idle_action *action)
{
    struct attempt attempt = { action, STATE_UNRECOGNISED };
    struct run_query query = run_query_all();

    query.job = g_ascii_strtoll(action->job, NULL, 10);
    runs_read(review->request->store, &query, take_state, &attempt);
    return attempt.state;
}

struct idle_action *idle_review_job(struct idle_review *review, const struct run *run, bool is_interactive)
{
    g_autoptr(GString) job = g_string_new(NULL);

    run_append_id(job, run);
    g_autofree char *key = key_of(job->str, run->start);
    struct idle_action *action = g_hash_table_lookup(review->unseen, key);
    const struct finding finding = {
        .run = run,
        .job = job->str,
        .idleness = lookout_judge(review->lookout, run),
        .exemption = idle_policy_exemption(&review->policy, run, is_interactive),
        .may_be_cancelled = review->can_cancel && idle_policy_cancels(&review->policy, run),
    };

    g_hash_table_remove(review->unseen, key);
    if (action && action->kind == IDLE_CANCELLING) {
        /*
         * This queue may have been read just before another process cancelled the job. And a cancelled job
         * stays in the queue for as long as its processes cannot be killed.
         */
        if (review->now < action->time + CANCELLING_TIME || recorded_state(review, action) == STATE_CANCELLED)
            return NULL;
        idle_case_advance(review->request, action, IDLE_FAILED, "it still runs");
    }
    const char *reason = action ? reason_to_clear(review, &finding, action) : NULL;
    if (reason)
        idle_case_advance(review->request, action, IDLE_CLEARED, reason);
    if (!action || reason) {
        warn_if_idle(review, &finding);
        return NULL;
    }
    if (!is_due(review, &finding, action))
        return NULL;
    action->idle_ms = finding.idleness.idle_ms[action->part];
    return action;
}

/* The process that had the order may have been killed before it acted, so only the job's record can tell. */
static void close_by_record(const struct idle_review *review, struct idle_action *action)
{
    const enum run_state state = recorded_state(review, action);

    if (state == STATE_CANCELLED)
        idle_case_advance(review->request, action, IDLE_CANCELLED, NULL);
    else if (state_has_ended(state) && state != STATE_ENDED)
        idle_case_advance(review->request, action, IDLE_CLEARED, "it has ended without being cancelled");
    else if (review->now >= action->time + RECORD_TIME)
        idle_case_advance(review->request, action, IDLE_CLEARED, "it has ended, and no record says how");
}

void idle_review_close_rest(struct idle_review *review)
{
    for (size_t i = 0; i < review->open->len; i++) {
        struct idle_action *action = &g_array_index(review->open, struct idle_action, i);
        g_autofree char *key = key_of(action->job, action->start);
        if (!g_hash_table_contains(review->unseen, key))
            continue;
        if (action->kind == IDLE_CANCELLING)
            close_by_record(review, action);
        else
            idle_case_advance(review->request, action, IDLE_CLEARED, "it has ended");
    }
}

int64_t idle_review_room(const struct idle_review *review)
{
    return review->policy.cancel_limit -
           idle_actions_count_cancellations(review->request->store, review->cluster, review->now - HOUR);
}
