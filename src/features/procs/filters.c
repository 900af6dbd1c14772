#include "features/procs/filters.h"

#include "api/arguments.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "store/profiles.h"

#include <string.h>

const struct parameter proc_filter_parameters[] = {
    { "host", "LIST", "only these nodes: n01,login or n[01-16]" },
    { "command", "LIST", "only these programs; \\, is a comma in a name" },
    { "job", "LIST", "only the processes of these jobs: 12, or 12_3 for one task of an array", 'j',
      .aliases = { "jobs" } },
    { "min-uid", "N", "only users from this number up; 1000 leaves out root and the daemons" },
    { "outside-jobs", NULL, "only the processes that were a part of no job" },
    { 0 },
};

/* These ask of the process; every other dimension asks of its job. */
static const char *const of_process[] = { "cluster", "user", "group", NULL };

struct job_id {
    int64_t job, task;
};

static size_t count_job_filters(const params_t *params)
{
    size_t count = 0;

    for (size_t i = 0; i < DIMENSION_COUNT; i++)
        count += !g_strv_contains(of_process, dimensions[i].name) && params_has(params, dimensions[i].name);
    return count;
}

bool proc_filters_ask_of_jobs(const params_t *params)
{
    return count_job_filters(params) > 0 || params_has(params, "job") || params_has(params, "outside-jobs");
}

static void copy_for_jobs(const char *name, const char *value, void *params)
{
    if (!g_strv_contains(of_process, name))
        params_set(params, name, value);
}

static char **list_of(const params_t *params, const char *name)
{
    return params_has(params, name) ? text_split_list(params_get(params, name)) : NULL;
}

static GHashTable *new_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static bool read_hosts(proc_filters_t *filters, const char *list, GError **error)
{
    g_autoptr(GPtrArray) names = list ? hostlist_expand(list) : NULL;

    if (!names)
        return !list ||
               fail(error, ERROR_USAGE, "--host takes names such as n01,login or n[01-16], not \"%s\"", list);
    filters->hosts = new_set();
    for (size_t i = 0; i < names->len; i++)
        g_hash_table_add(filters->hosts, host_key(g_strstrip(names->pdata[i])));
    return true;
}

/* 12, 12_3, 12+1, 12[3] or 12[3].server */
static bool parse_id(const char *text, struct job_id *id)
{
    id->task = UNKNOWN;
    if (!scan_count(&text, &id->job))
        return false;
    bool has_bracket = scan_char(&text, '[');
    if ((has_bracket || scan_char(&text, '_') || scan_char(&text, '+')) && !scan_count(&text, &id->task) &&
        !has_bracket)
        return false;
    return (!has_bracket || scan_char(&text, ']')) && (!*text || (*text == '.' && g_ascii_isalpha(text[1])));
}

static bool read_ids(proc_filters_t *filters, const params_t *params, GError **error)
{
    g_auto(GStrv) items = list_of(params, "job");
    struct job_id id;

    if (items)
        filters->ids = g_array_new(FALSE, FALSE, sizeof id);
    for (char **item = items; item && *item; item++) {
        if (!parse_id(*item, &id))
            return fail(error, ERROR_USAGE, "\"%s\" is not a job id such as 12 or 12_3", *item);
        g_array_append_val(filters->ids, id);
    }
    return !items || !filters->wants_outside ||
           fail(error, ERROR_USAGE, "give either --job or --outside-jobs");
}

static bool is_asked_for(const proc_filters_t *filters, int64_t job, int64_t task, int64_t raw_id)
{
    for (size_t i = 0; i < filters->ids->len; i++) {
        const struct job_id *id = &g_array_index(filters->ids, struct job_id, i);
        if (is_known(id->task) ? id->job == job && id->task == task : id->job == job || id->job == raw_id)
            return true;
    }
    return false;
}

static void widen(const struct stored_run *stored, void *data)
{
    struct span *found = data, span = run_span(&stored->run);

    if (is_known(span.from))
        *found = (struct span){ MIN(found->from, span.from), MAX(found->until, span.until) };
}

/* Agents may know a job that the store does not, or a later attempt of it. */
static void narrow_to_jobs(proc_filters_t *filters, store_t *store)
{
    struct span all = { LAST_TIME, 0 };

    for (size_t i = 0; i < filters->ids->len; i++) {
        struct span found = { LAST_TIME, UNKNOWN };
        struct run_query query = {
            { UNKNOWN, UNKNOWN }, NULL, g_array_index(filters->ids, struct job_id, i).job, true
        };
        runs_read(store, &query, widen, &found);
        if (!is_known(found.until))
            return;
        all = (struct span){ MIN(all.from, found.from), MAX(all.until, found.until) };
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
    g_autoptr(params_t) for_jobs = params_new();
    struct request about_jobs = *request;

    params_visit(params, copy_for_jobs, for_jobs);
    about_jobs.params = for_jobs;
    filters->wants_outside = params_has(params, "outside-jobs");
    filters->of_jobs = selection_new(&about_jobs, error);
    if (!filters->of_jobs || !take_count(params, "min-uid", &filters->least_uid, error) ||
        !read_hosts(filters, params_get(params, "host"), error) || !read_ids(filters, params, error))
        return NULL;
    filters->clusters = list_of(params, "cluster");
    filters->users = list_of(params, "user");
    filters->groups = list_of(params, "group");
    filters->commands = list_of(params, "command");
    filters->filters_jobs = count_job_filters(params) > 0;
    filters->passes_jobless = count_job_filters(params) == params_has(params, "project") &&
                              selection_has_project(filters->of_jobs, NULL);
    filters->asks_of_jobs = proc_filters_ask_of_jobs(params);
    filters->is_for_manager = !request->caller.is_administrator && sees_others(request, filters->of_jobs);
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
    g_clear_pointer(&filters->hosts, g_hash_table_unref);
    g_clear_pointer(&filters->ids, g_array_unref);
    g_free(filters);
}

static bool is_among(char *const *items, const char *name, int64_t number)
{
    int64_t asked;

    for (char *const *item = items; item && *item; item++)
        if (strcmp(*item, name) == 0 || (parse_count(*item, &asked) && asked == number))
            return true;
    return !items;
}

bool proc_filters_pass_host(const proc_filters_t *filters, const struct host *host)
{
    return is_among(filters->clusters, host->cluster, UNKNOWN) &&
           (!filters->hosts || g_hash_table_contains(filters->hosts, host->name));
}

/* A name that is typed in full is cut as the kernel has cut it. */
static bool has_command(char *const *items, const char *command)
{
    for (char *const *item = items; item && *item; item++)
        if (strncmp(*item, *command ? command : NO_LABEL, COMMAND_BYTES - 1) == 0)
            return true;
    return !items;
}

bool proc_filters_pass_kind(const proc_filters_t *filters, const struct proc_kind *kind, const char *user,
                            const char *group)
{
    return kind->uid >= filters->least_uid && is_among(filters->users, user, kind->uid) &&
           is_among(filters->groups, group, kind->gid) && has_command(filters->commands, kind->command);
}

bool proc_filters_pass_verdict(const proc_filters_t *filters, const struct proc_kind *kind,
                               struct verdict verdict, bool is_own)
{
    const GPtrArray *fitting = verdict.fitting;
    bool is_named = !filters->ids || (fitting->len == 0 && verdict.match == MATCH_BY_AGENT &&
                                      is_asked_for(filters, kind->job, kind->task, UNKNOWN));
    bool are_all_wanted = fitting->len > 0;

    for (size_t i = 0; i < fitting->len; i++) {
        const struct placement *each = fitting->pdata[i];
        is_named = is_named || is_asked_for(filters, each->job, each->task, each->raw_id);
        are_all_wanted &= each->is_wanted && !(each->is_adrift && fitting->len == 1);
    }
    if (!is_named || (filters->wants_outside && verdict.match != MATCH_OUTSIDE))
        return false;
    return are_all_wanted ||
           (is_own && (!filters->filters_jobs || (fitting->len == 0 && filters->passes_jobless)));
}
