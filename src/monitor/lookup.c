#include "monitor/lookup.h"

#include <unistd.h>

GPtrArray *lookup_by_id(const struct search *search, GError **error)
{
    g_autoptr(GPtrArray) jobs = job_list_new();

    if (!search->adapter->describe(&search->query, jobs, error))
        return NULL;
    return g_steal_pointer(&jobs);
}

static GPtrArray *lookup_own(const struct search *search, const char *id, GError **error)
{
    struct search narrowed = *search;

    narrowed.query.id = id;
    if (!is_plain_name(id) || !g_ascii_isdigit(*id)) {
        g_set_error(error, COREHOUR_ERROR, ERROR_USAGE,
                    "\"%.60s\" is not a job id; `corehour job` alone lists your jobs", id);
        return NULL;
    }
    g_autoptr(GPtrArray) jobs = lookup_by_id(&narrowed, error);
    if (!jobs)
        return NULL;
    const char *owner = jobs->len ? ((struct job *)jobs->pdata[0])->user : NULL;
    if (jobs->len == 0)
        g_set_error(error, COREHOUR_ERROR, ERROR_FAILED, "%s knows no job %s", search->adapter->title, id);
    else if (owner && !g_str_equal(owner, search->query.user) && getuid() != 0)
        g_set_error(error, COREHOUR_ERROR, ERROR_FAILED,
                    "job %s belongs to %s, and only its owner can look into it", id, owner);
    else
        return g_steal_pointer(&jobs);
    return NULL;
}

GPtrArray *lookup_jobs(const struct search *search, bool *is_list, GError **error)
{
    g_autofree char *id = search->query.id ? g_strdup(search->query.id) : search->adapter->enclosing_job();
    g_autoptr(GPtrArray) jobs = job_list_new();
    const struct job *running = NULL;
    size_t running_count = 0;

    if (id)
        return lookup_own(search, id, error);
    if (!search->adapter->describe(&search->query, jobs, error))
        return NULL;
    for (size_t i = 0; i < jobs->len; i++) {
        if (job_is(jobs->pdata[i], JOB_RUNNING)) {
            running = jobs->pdata[i];
            running_count++;
        }
    }
    if (running_count == 1)
        return lookup_own(search, running->id, error);
    *is_list = true;
    return g_steal_pointer(&jobs);
}
