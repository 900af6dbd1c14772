/* `idle list` shows how the running jobs are judged now, and `idle log` what has been done about idle ones.
 */
#include "features/idle/letters.h"
#include "features/idle/lookout.h"
#include "features/idle/operations.h"
#include "features/idle/policy.h"
#include "features/outbox/kinds.h"
#include "features/projects/project_of.h"
#include "features/projects/visibility.h"
#include "store/clusters.h"
#include "store/syncs.h"

#define OLDEST_SIGHTING HOUR /* a job that sync has not seen for longer may have ended */

static const struct parameter filter_parameters[] = {
    { "user", "NAME", "only this user's jobs", .letter = 'u', .refuses_empty = true },
    { "cluster", "NAME", "only this cluster's", .refuses_empty = true },
    { 0 },
};

static bool passes(const struct request *request, const char *parameter, const char *value)
{
    return !params_has(request->params, parameter) ||
           texts_are_same(params_get(request->params, parameter), value);
}

static bool is_shown(const struct request *request, const char *user, const char *project)
{
    return passes(request, "user", user) &&
           (reads_everything(&request->caller) || (user && texts_are_same(user, request->caller.user)) ||
            (project && sees_all_of_project(request, project)));
}

struct listing {
    const struct request *request;
    int64_t now;
    const lookout_t *lookout;
    const struct idle_policy *policy;
    table_t *result;
};

static void add_job(const struct stored_run *stored, void *data)
{
    const struct listing *listing = data;
    const struct request *request = listing->request;
    const struct run *run = &stored->run;

    if (!run_has_started(run) || run->seen < listing->now - OLDEST_SIGHTING)
        return;
    const char *project = project_of(run, request->config, request->store);
    if (!is_shown(request, run->user, project))
        return;
    const struct idleness idleness = lookout_judge(listing->lookout, run);
    const char *exemption = idle_policy_exemption(listing->policy, run, false);
    bool is_at_work = !idleness.doubt && MAX(idleness.idle_ms[IDLE_GPUS], idleness.idle_ms[IDLE_CORES]) <= 0;
    if ((is_at_work || idleness.doubt) && !params_has(request->params, "all"))
        return;
    g_autoptr(GString) job = g_string_new(NULL);
    run_append_id(job, run);
    ADD_ROW(listing->result, value_text(run->cluster), value_text(job->str), value_text(run->user),
            value_text(project), value_text(run->partition), value_quantity(idleness.idle_ms[IDLE_GPUS]),
            value_quantity(idleness.idle_ms[IDLE_CORES]),
            value_text(idleness.doubt ? idle_doubt_text(idleness.doubt) : exemption));
}

static bool idle_list(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    const int64_t now_ms = g_get_real_time() / 1000;
    g_autoptr(lookout_t) lookout = lookout_new(request->store, now_ms);
    g_autoptr(GPtrArray) clusters = clusters_names(request->store);
    g_auto(idle_policy_t) policy = { 0 };
    struct listing listing = {
        .request = request, .now = now_ms / 1000, .lookout = lookout, .policy = &policy, .result = result
    };

    idle_policy_read(request, &policy);
    ADD_COLUMNS(result, { "cluster" }, { "job" }, { "user" }, { "project" }, { "partition" },
                { "gpus_idle", COLUMN_DURATION }, { "cores_idle", COLUMN_DURATION }, { "note" });
    for (size_t i = 0; i < clusters->len; i++)
        if (passes(request, "cluster", clusters->pdata[i]))
            syncs_read_unfinished(request->store, clusters->pdata[i], add_job, &listing);
    return true;
}

const struct operation idle_list_operation = {
    .name = "idle-list",
    .summary = "List the running jobs that the agents see idle, and for how long",
    .examples = "  corehour idle list\n"
                "  corehour idle list --all --user alice\n",
    .parameters = { filter_parameters,
                    PARAMETERS({ "all", NULL, "also the busy jobs, and those that cannot be judged" }) },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = idle_list,
};

static const char *unsent_note(enum notice_state state)
{
    /* The outbox forgets old notices. */
    if (state == NOTICE_SENT || state == NOTICE_ABSENT)
        return NULL;
    if (state == NOTICE_WAITING)
        return "the mail has not been sent yet";
    return state == NOTICE_NO_ADDRESS ? "the user has no address" : "the mail was not sent";
}

static void add_action(const struct request *request, const struct idle_action *action, table_t *result)
{
    static const char *const kinds[IDLE_ACTION_KINDS] = {
        [IDLE_WARNED] = "warned", [IDLE_CLEARED] = "cleared",     [IDLE_CANCELLING] = "cancelling",
        [IDLE_FAILED] = "failed", [IDLE_CANCELLED] = "cancelled",
    };
    const struct notice_status warning = idle_warning_status(request->store, action);

    ADD_ROW(result, value_quantity(action->time), value_text(action->cluster), value_text(action->job),
            value_text(action->user), value_text(action->project), value_text(action->partition),
            value_text(kinds[action->kind]), value_text(action->part == IDLE_GPUS ? "gpus" : "cores"),
            value_quantity(action->idle_ms), value_quantity(warning.sent),
            value_text(action->kind == IDLE_WARNED ? unsent_note(warning.state) : action->note));
}

static bool idle_log(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GArray) actions =
        idle_actions_between(request->store, params_number(request->params, "since", 0),
                             params_number(request->params, "until", LAST_TIME));

    ADD_COLUMNS(result, { "time", COLUMN_TIME }, { "cluster" }, { "job" }, { "user" }, { "project" },
                { "partition" }, { "action" }, { "what" }, { "idle", COLUMN_DURATION },
                { "warning_sent", COLUMN_TIME }, { "note" });
    for (size_t i = 0; i < actions->len; i++) {
        const struct idle_action *action = &g_array_index(actions, struct idle_action, i);
        if (passes(request, "cluster", action->cluster) && passes(request, "job", action->job) &&
            is_shown(request, action->user, action->project))
            add_action(request, action, result);
    }
    if (actions->len == 0 && !notice_kind_is_on(request->config, NOTICE_IDLE_JOB))
        table_add_note(result,
                       "nobody is warned of idle jobs until [notify] from is set and idle_job is enabled");
    return true;
}

const struct operation idle_log_operation = {
    .name = "idle-log",
    .summary = "List the warnings and cancellations of idle jobs",
    .examples = "  corehour idle log --since 7d\n"
                "  corehour idle log --job 4217\n",
    .parameters = { filter_parameters,
                    PARAMETERS({ "job", "ID", "only this job or task", .letter = 'j', .refuses_empty = true },
                               { "since", "TIME", "only from then on", .type = PARAMETER_TIME },
                               { "until", "TIME", "only before then", .type = PARAMETER_END_TIME }) },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = idle_log,
};
