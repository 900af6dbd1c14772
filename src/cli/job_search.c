#include "cli/job_search.h"

#include "cli/call.h"
#include "cli/output.h"
#include "cli/scheduler_choice.h"
#include "features/report/workflow_jobs.h"
#include "model/job_id.h"
#include "watch/agent_series.h"
#include "watch/job_records.h"
#include "watch/lookup.h"
#include "watch/refusals.h"

/* Returns the ids of the operands, which may be lists. A comma in brackets belongs to a range of tasks. */
static GPtrArray *ids_of(const struct invocation *call)
{
    GPtrArray *ids = g_ptr_array_new();

    for (size_t i = 0; call->operands[i]; i++) {
        g_auto(GStrv) items =
            g_regex_split_simple("[\\s,]+(?![^\\[]*\\])", call->operands[i], G_REGEX_RAW, 0);
        /* A search's texts must last as long as the process. */
        for (char **item = items; *item; item++)
            if (**item)
                g_ptr_array_add(ids, (void *)g_intern_string(*item));
    }
    /* An empty variable in a script must not come to mean the user's running job. */
    if (call->operands[0] && ids->len == 0)
        g_ptr_array_add(ids, call->operands[0]);
    return ids;
}

static bool is_range(const char *text)
{
    struct job_id id;

    return job_id_parse(text, DOT_IS_TASK, &id) && id.form == ID_RANGE;
}

/* Not every scheduler takes a range such as 12_[1-4,7], so its whole array is looked up. */
static bool is_list_of_tasks(const char *id)
{
    return strchr(id, ',') && is_range(id);
}

static const char *id_to_look_up(const char *id)
{
    g_autofree char *array = g_strndup(id, strspn(id, G_CSET_DIGITS));

    return is_list_of_tasks(id) ? g_intern_string(array) : id;
}

/* Returns false if that leaves none. */
static bool keep_named_tasks(GPtrArray *jobs, const char *id, GError **error)
{
    for (guint i = jobs->len; i-- > 0;)
        if (job_is_outside_range(job_at(jobs, i), id))
            g_ptr_array_remove_index_fast(jobs, i);
    return jobs->len > 0 || fail(error, ERROR_NOT_FOUND, "the array has no task of %.60s", id);
}

bool job_search_is_for_many(const struct invocation *call)
{
    g_autoptr(GPtrArray) ids = ids_of(call);

    return ids->len > 1 || (ids->len == 1 && is_list_of_tasks(ids->pdata[0])) ||
           params_has(call->options, "workflow");
}

/*
 * Returns the job or its tasks, or NULL if there are none. A lone job that still runs counts only if agents
 * follow it, since the store knows nothing else of its use.
 */
static GPtrArray *find_in_store(const struct records *records, const struct search *search, bool is_alone)
{
    g_autoptr(GPtrArray) jobs = job_list_new();

    if (records->remote.ask)
        job_records_from_store(search, &records->remote, records->cluster, jobs, NULL);
    if (is_alone && jobs->len == 1 && !job_has_ended(job_at(jobs, 0))) {
        g_autoptr(GPtrArray) series_list = job_is(job_at(jobs, 0), JOB_PENDING)
                                               ? NULL
                                               : agent_series_fetch(&records->remote, job_at(jobs, 0), NULL);
        if (!series_list)
            return NULL;
    }
    return jobs->len ? g_steal_pointer(&jobs) : NULL;
}

/* Where one id after another is looked up. */
struct sources {
    const struct records *records;
    const GError *no_scheduler; /* why none can be asked, or NULL */
    bool may_use_store;         /* in that case */
    bool is_alone;              /* there is only one id */
};

/* Returns the jobs of the id in the session's search, which may be NULL. The caller frees the list. */
static GPtrArray *find_one(const struct sources *sources, struct session *session, GError **error)
{
    const struct records *records = sources->records;
    g_autoptr(GError) failure = sources->no_scheduler ? g_error_copy(sources->no_scheduler) : NULL;
    GPtrArray *jobs = failure ? NULL : lookup_jobs(&session->search, &session->is_list, &failure);
    const bool tries_store = sources->no_scheduler ? sources->may_use_store : error_is(failure, ERROR_INPUT);

    if (jobs && records->remote.ask)
        refusals_explain(&records->remote, session->search.scheduler, jobs);
    if (session->search.query.id && tries_store)
        jobs = find_in_store(records, &session->search, sources->is_alone);
    if (!jobs) {
        if (sources->no_scheduler && !sources->is_alone)
            g_prefix_error(&failure, "job %s is in no store, and ", session->search.query.id);
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    if (records->remote.ask && !session->is_list) {
        const char *cluster =
            job_records_add_gpus(&records->remote, session->search.scheduler, records->cluster, jobs);
        session->cluster = cluster ? cluster : session->cluster;
    }
    return jobs;
}

static bool find_by_ids(const struct invocation *call, const struct records *records, struct session *session,
                        GError **error)
{
    g_autoptr(GPtrArray) ids = ids_of(call);
    g_autoptr(GHashTable) seen = job_set_new();
    g_autoptr(GError) failure = NULL;

    if (ids->len > MAX_JOB_IDS)
        return fail(error, ERROR_USAGE, TOO_MANY_JOB_IDS);
    for (size_t i = 0; i < ids->len; i++)
        if (!lookup_check_id(id_to_look_up(ids->pdata[i]), error))
            return false;
    /* The store may know a job where no scheduler works, or where it cannot look jobs up or has forgotten. */
    const bool has_scheduler = choose_scheduler(call, &session->search, &failure);
    const bool can_describe =
        has_scheduler && scheduler_require(session->search.scheduler, CAN_DESCRIBE_JOBS, &failure);
    const struct sources sources = {
        .records = records,
        .no_scheduler = can_describe ? NULL : failure,
        .may_use_store = has_scheduler || error_is(failure, ERROR_FAILED),
        .is_alone = ids->len <= 1,
    };
    session->is_selection = ids->len > 1 || (ids->len == 1 && is_range(ids->pdata[0]));
    /* With no id, the scheduler is asked once which of the user's jobs may be meant. */
    for (size_t i = 0; i < MAX(ids->len, 1); i++) {
        session->search.query.id = i < ids->len ? id_to_look_up(ids->pdata[i]) : NULL;
        g_autoptr(GPtrArray) jobs = find_one(&sources, session, error);
        if (!jobs || (i < ids->len && !keep_named_tasks(jobs, ids->pdata[i], error)))
            return false;
        job_list_take_new(session->jobs, jobs, seen);
    }
    return true;
}

static bool is_narrowed(const params_t *params)
{
    return params_has(params, "since") || params_has(params, "until") || params_has(params, "user") ||
           params_has(params, "cluster");
}

static bool find_workflow(const struct invocation *call, const struct records *records,
                          struct session *session, GError **error)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(params_t) params = params_copy(call->options);

    if (!records->remote.ask)
        return fail(error, ERROR_INPUT,
                    "--workflow needs a store or a server; without one, name the jobs by their ids");
    session->is_selection = true;
    call_name_zone(params);
    if (!workflow_jobs_fetch(&records->remote, params, session->jobs, notes, error))
        return false;
    for (size_t i = 0; i < notes->len; i++)
        say("%s", (const char *)notes->pdata[i]);
    if (session->jobs->len == 0)
        return fail(error, ERROR_NOT_FOUND,
                    "no job that you may see is of the workflow \"%.60s\"%s; `corehour report --by workflow` "
                    "lists them",
                    params_get(params, "workflow"), is_narrowed(params) ? " and passes those filters" : "");
    return true;
}

bool job_search(const struct invocation *call, const struct records *records, struct session *session,
                GError **error)
{
    session->jobs = job_list_new();
    const bool is_found = params_has(call->options, "workflow") ? find_workflow(call, records, session, error)
                                                                : find_by_ids(call, records, session, error);
    g_ptr_array_sort(session->jobs, job_compare_ids);
    return is_found;
}
