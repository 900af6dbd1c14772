#include "features/procs/filters.h"

#include "base/host_name.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "model/job_id.h"
#include "store/profiles.h"

#include <string.h>

const struct parameter proc_filter_parameters[] = {
    { "host", "LIST", "only these nodes: n01,login or n[01-16]", .type = PARAMETER_LIST },
    { "command", "LIST", "only these programs; \\, is a comma in a name", .type = PARAMETER_LIST },
    { "job", "LIST", "only the processes of these jobs: 12, or 12_3 for one task of an array", .letter = 'j',
      .aliases = { "jobs" }, .type = PARAMETER_LIST },
    { "min-uid", "N", "only users from this number up; 1000 leaves out root and the daemons",
      .type = PARAMETER_COUNT },
    { "outside-jobs", NULL, "only the processes that were a part of no job" },
    { 0 },
};

/* These filters ask about the process. Those of the other dimensions ask about its job. */
static const char *const of_process[] = { "cluster", "user", "group", "where", NULL };

static size_t count_job_filters(const params_t *params)
{
    size_t count = 0;

    for (size_t i = 0; i < dimension_count; i++) {
        const char *name = dimension_filter(&dimensions[i]);
        if (params_has(params, name) && !g_strv_contains(of_process, name))
            count++;
    }
    return count;
}

bool proc_filters_ask_of_jobs(const params_t *params)
{
    g_auto(GStrv) conditions = params_list(params, "where");

    return count_job_filters(params) > 0 || names_project_attribute(conditions) ||
           params_has(params, "job") || params_has(params, "outside-jobs");
}

/* Returns NULL if the filter is not given. */
static char **list_of(const params_t *params, const char *name)
{
    return params_has(params, name) ? text_split_list(params_get(params, name)) : NULL;
}

static bool read_hosts(proc_filters_t *filters, const char *list, GError **error)
{
    if (!list)
        return true;
    g_autoptr(GPtrArray) names = hostlist_expand(list);
    if (!names)
        return fail(error, ERROR_USAGE, "--host takes names such as n01,login or n[01-16], not \"%s\"", list);
    filters->hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < names->len; i++)
        g_hash_table_add(filters->hosts, host_short_name(g_strstrip(names->pdata[i])));
    return true;
}

static bool read_ids(proc_filters_t *filters, const params_t *params, GError **error)
{
    filters->id_texts = list_of(params, "job");
    if (!filters->id_texts)
        return true;
    filters->ids = g_array_new(FALSE, FALSE, sizeof(struct job_id));
    for (char **text = filters->id_texts; *text; text++) {
        struct job_id id;
        /* Processes are not matched with steps, so only a name, as of a PBS server, may follow a dot. */
        if (!job_id_parse(*text, DOT_IS_STEP, &id) || (id.step && !g_ascii_isalpha(*id.step)))
            return fail(error, ERROR_USAGE, "\"%s\" is not a job id such as 12 or 12_3", *text);
        g_array_append_val(filters->ids, id);
    }
    if (filters->wants_outside)
        return fail(error, ERROR_USAGE, "give either --job or --outside-jobs");
    return true;
}

static bool is_asked_for(const proc_filters_t *filters, int64_t job, int64_t task, int64_t raw_id)
{
    for (size_t i = 0; i < filters->ids->len; i++)
        if (job_id_names(&g_array_index(filters->ids, struct job_id, i), job, task, raw_id))
            return true;
    return false;
}

/* The time that a job's stored runs cover. */
struct job_time {
    struct span span;
    bool goes_on; /* the last of them was not the job's end */
};

static void widen(const struct stored_run *stored, void *data)
{
    struct job_time *found = data;
    struct span span = run_span(&stored->run);

    if (!is_known(span.from))
        return;
    if (span.until > found->span.until)
        found->goes_on = attempt_will_follow(stored->run.state);
    found->span = (struct span){ MIN(found->span.from, span.from), MAX(found->span.until, span.until) };
}

/* Searches only the time of the jobs asked for, unless the store lacks one, which agents may yet know. */
static void narrow_to_jobs(proc_filters_t *filters, store_t *store)
{
    struct span all = { LAST_TIME, 0 };

    for (size_t i = 0; i < filters->ids->len; i++) {
        struct job_time found = { .span = { LAST_TIME, UNKNOWN } };
        struct run_query query = run_query_all();
        query.job = g_array_index(filters->ids, struct job_id, i).job;
        query.is_listing = true;
        runs_read(store, &query, widen, &found);
        if (!is_known(found.span.until))
            return;
        int64_t until = found.goes_on ? LAST_TIME : found.span.until;
        all = (struct span){ MIN(all.from, found.span.from), MAX(all.until, until) };
    }
    filters->searched = (struct span){ MAX(filters->searched.from, all.from - MINUTE),
                                       MIN(filters->searched.until, all.until + JOB_AFTERMATH + 1) };
}

static bool sees_others(const struct request *request, const selection_t *of_jobs)
{
    for (size_t id = 0; id < profiles_count(request->store); id++)
        if (of_jobs->wanted[id] &&
            g_strcmp0(profiles_get(request->store, (int64_t)id)->user, request->caller.user) != 0)
            return true;
    return false;
}

proc_filters_t *proc_filters_new(const struct request *request, GError **error)
{
    g_autoptr(proc_filters_t) filters = g_new0(proc_filters_t, 1);
    const params_t *params = request->params;

    filters->wants_outside = params_has(params, "outside-jobs");
    filters->of_jobs = selection_new_without(request, of_process, error);
    if (!filters->of_jobs || !read_hosts(filters, params_get(params, "host"), error) ||
        !read_ids(filters, params, error))
        return NULL;
    filters->least_uid = params_number(params, "min-uid", 0);
    filters->clusters = list_of(params, "cluster");
    filters->users = list_of(params, "user");
    filters->groups = list_of(params, "group");
    filters->commands = list_of(params, "command");
    filters->filters_jobs = count_job_filters(params) > 0;
    if (params_has(params, "project"))
        filters->passes_jobless =
            count_job_filters(params) == 1 && selection_has_project(filters->of_jobs, NULL);
    else
        filters->passes_jobless = !filters->filters_jobs;
    filters->asks_of_jobs = proc_filters_ask_of_jobs(params);
    filters->is_for_manager = !reads_everything(&request->caller) && sees_others(request, filters->of_jobs);
    filters->searched = filters->of_jobs->window;
    if (filters->ids)
        narrow_to_jobs(filters, request->store);
    return g_steal_pointer(&filters);
}

void proc_filters_free(proc_filters_t *filters)
{
    if (!filters)
        return;
    selection_free(filters->of_jobs);
    g_strfreev(filters->clusters);
    g_strfreev(filters->users);
    g_strfreev(filters->groups);
    g_strfreev(filters->commands);
    g_strfreev(filters->id_texts);
    g_clear_pointer(&filters->hosts, g_hash_table_unref);
    g_clear_pointer(&filters->ids, g_array_unref);
    g_free(filters);
}

/* Returns true if there is no filter, or if it has the name or the number. */
static bool is_among(char *const *items, const char *name, int64_t number)
{
    int64_t asked;

    if (!items)
        return true;
    for (char *const *item = items; *item; item++)
        if (strcmp(*item, name) == 0 || (parse_count(*item, &asked) && asked == number))
            return true;
    return false;
}

bool proc_filters_pass_host(const proc_filters_t *filters, const struct host *host)
{
    return is_among(filters->clusters, host->cluster, UNKNOWN) &&
           (!filters->hosts || g_hash_table_contains(filters->hosts, host->name));
}

/* A name that is typed in full is cut as the kernel has cut it. */
static bool has_command(char *const *items, const char *command)
{
    if (!items)
        return true;
    for (char *const *item = items; *item; item++)
        if (strncmp(*item, *command ? command : NO_LABEL, COMMAND_BYTES - 1) == 0)
            return true;
    return false;
}

bool proc_filters_pass_kind(const proc_filters_t *filters, const struct proc_kind *kind, const char *user,
                            const char *group)
{
    return kind->uid >= filters->least_uid && is_among(filters->users, user, kind->uid) &&
           is_among(filters->groups, group, kind->gid) && has_command(filters->commands, kind->command);
}

/* Returns true if --job names any job that the process fits, or the unstored one that its agent saw it in. */
static bool names_match(const proc_filters_t *filters, const struct proc_kind *kind, struct job_match match)
{
    if (match.fitting->len == 0)
        return match.how == MATCH_BY_AGENT && is_asked_for(filters, kind->job, kind->task, UNKNOWN);
    for (size_t i = 0; i < match.fitting->len; i++) {
        const struct placed_run *run = match.fitting->pdata[i];
        if (is_asked_for(filters, run->job, run->task, run->raw_id))
            return true;
    }
    return false;
}

/* A process that fits only a run on unknown nodes may have been in no job at all. */
static bool is_in_wanted_job(const GPtrArray *fitting)
{
    for (size_t i = 0; i < fitting->len; i++) {
        const struct placed_run *run = fitting->pdata[i];
        if (!run->is_wanted || (run->is_on_any_node && fitting->len == 1))
            return false;
    }
    return fitting->len > 0;
}

bool proc_filters_pass_match(const proc_filters_t *filters, const struct proc_kind *kind,
                             struct job_match match, bool is_own)
{
    if (filters->ids && !names_match(filters, kind, match))
        return false;
    if (filters->wants_outside && match.how != MATCH_OUTSIDE)
        return false;
    if (is_in_wanted_job(match.fitting))
        return true;
    if (!is_own)
        return false;
    return !filters->filters_jobs || (match.fitting->len == 0 && filters->passes_jobless);
}
