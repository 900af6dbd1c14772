#include "cli/job_search.h"

#include "cli/call.h"
#include "cli/output.h"
#include "cli/scheduler_choice.h"
#include "features/report/workflow_jobs.h"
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
            g_regex_split_simple("\\s*,\\s*(?![^\\[]*\\])", call->operands[i], G_REGEX_RAW, 0);
        /* A search's texts must last as long as the process. */
        for (char **item = items; *item; item++)
            g_ptr_array_add(ids, (void *)g_intern_string(*item));
        if (!items[0])
            g_ptr_array_add(ids, "");
    }
    return ids;
}

bool job_search_is_for_many(const struct invocation *call)
{
    g_autoptr(GPtrArray) ids = ids_of(call);

    return ids->len > 1 || params_has(call->options, "workflow");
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
        if (!lookup_check_id(ids->pdata[i], error))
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
    /* With no id, the scheduler is asked once which of the user's jobs may be meant. */
    for (size_t i = 0; i < MAX(ids->len, 1); i++) {
        session->search.query.id = i < ids->len ? ids->pdata[i] : NULL;
        g_autoptr(GPtrArray) jobs = find_one(&sources, session, error);
        if (!jobs)
            return false;
        job_list_take_new(session->jobs, jobs, seen);
    }
    return true;
}

static bool find_workflow(const struct invocation *call, const struct records *records,
                          struct session *session, GError **error)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(params_t) params = params_copy(call->options);

    if (!records->remote.ask)
        return fail(error, ERROR_INPUT,
                    "--workflow needs a store or a server; without one, name the jobs by their ids");
    call_name_zone(params);
    if (!workflow_jobs_fetch(&records->remote, params, session->jobs, notes, error))
        return false;
    for (size_t i = 0; i < notes->len; i++)
        say("%s", (const char *)notes->pdata[i]);
    if (session->jobs->len == 0)
        return fail(error, ERROR_NOT_FOUND,
                    "no job that you may see is of the workflow \"%.60s\"; `corehour report --by workflow` "
                    "lists them",
                    params_get(params, "workflow"));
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
