#include "watch/lookup.h"

#include "model/job_id.h"
#include "watch/job_records.h"

#include <unistd.h>

/*
 * Merges the accounting's jobs into the queue's. The queue is right about what has not ended, and the
 * accounting knows more about the rest.
 */
static void add_ended(GPtrArray *jobs, const GPtrArray *ended)
{
    g_autoptr(GHashTable) queued = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *array_id = ended->len ? ((const struct job *)ended->pdata[0])->array_id : NULL;

    /* Slurm's queue shows tasks that were cancelled before they started as one job with the array's id. */
    for (size_t i = jobs->len; array_id && i-- > 0;)
        if (g_str_equal(((struct job *)jobs->pdata[i])->id, array_id))
            g_ptr_array_remove_index(jobs, i);
    for (size_t i = 0; i < jobs->len; i++)
        g_hash_table_insert(queued, g_strdup(((struct job *)jobs->pdata[i])->id), GSIZE_TO_POINTER(i + 1));
    for (size_t i = 0; i < ended->len; i++) {
        size_t position = GPOINTER_TO_SIZE(g_hash_table_lookup(queued, ((struct job *)ended->pdata[i])->id));
        if (!position) {
            g_ptr_array_add(jobs, shape_copy(&job_shape, ended->pdata[i]));
        } else if (job_has_ended(jobs->pdata[position - 1])) {
            job_free(jobs->pdata[position - 1]);
            jobs->pdata[position - 1] = shape_copy(&job_shape, ended->pdata[i]);
        }
    }
}

static bool is_lone_task(const GPtrArray *jobs, const char *id)
{
    return jobs->len == 1 && g_strcmp0(((const struct job *)jobs->pdata[0])->array_id, id) == 0;
}

GPtrArray *lookup_by_id(const struct search *search, GError **error)
{
    const struct scheduler *scheduler = search->scheduler;
    g_autoptr(GPtrArray) jobs = job_list_new(), ended = job_list_new();
    g_autoptr(GError) failure = NULL;

    if (!scheduler->describe(&search->query, jobs, error))
        return NULL;
    bool is_complete =
        jobs->len == 1 && !job_has_ended(jobs->pdata[0]) && !is_lone_task(jobs, search->query.id);
    bool needs_records = !is_complete && scheduler->read_job_records;
    if (needs_records && !job_records_from_scheduler(search, ended, &failure) && jobs->len == 0) {
        g_set_error(error, COREHOUR_ERROR, ERROR_INPUT,
                    "job %s is not in the queue, and %s's accounting cannot be read (%s)", search->query.id,
                    scheduler->title, failure->message);
        return NULL;
    }
    add_ended(jobs, ended);
    g_ptr_array_sort(jobs, job_compare_ids);
    /* Only an answer about the task itself has its allocations. */
    const struct job *first = is_lone_task(jobs, search->query.id) ? jobs->pdata[0] : NULL;
    if (first && job_is(first, JOB_RUNNING)) {
        struct search narrowed = *search;
        narrowed.query.id = first->id;
        return lookup_by_id(&narrowed, error);
    }
    return g_steal_pointer(&jobs);
}

bool lookup_check_id(const char *id, GError **error)
{
    if (!is_plain_word(id) || !g_ascii_isdigit(*id))
        return fail(
            error, ERROR_USAGE,
            "\"%.60s\" is not a job id; `corehour job` alone lists your jobs, and --workflow takes a name",
            id);
    return true;
}

static GPtrArray *lookup_own(const struct search *search, const char *id, GError **error)
{
    struct search narrowed = *search;

    narrowed.query.id = id;
    if (!lookup_check_id(id, error))
        return NULL;
    g_autoptr(GPtrArray) jobs = lookup_by_id(&narrowed, error);
    if (!jobs)
        return NULL;
    if (jobs->len == 0) {
        g_set_error(error, COREHOUR_ERROR, ERROR_INPUT, "%s knows no job %s", search->scheduler->title, id);
        return NULL;
    }
    const char *owner = ((struct job *)jobs->pdata[0])->user;
    if (owner && !g_str_equal(owner, search->query.user) && getuid() != 0) {
        g_set_error(error, COREHOUR_ERROR, ERROR_FAILED,
                    "job %s belongs to %s, and only its owner can look into it", id, owner);
        return NULL;
    }
    return g_steal_pointer(&jobs);
}

GPtrArray *lookup_jobs(const struct search *search, bool *is_list, GError **error)
{
    g_autofree char *id = g_strdup(search->query.id);
    g_autoptr(GPtrArray) jobs = job_list_new();
    const struct job *running = NULL;
    size_t running_count = 0;

    if (!id && search->scheduler->enclosing_job)
        id = search->scheduler->enclosing_job();
    if (id)
        return lookup_own(search, id, error);
    if (!search->scheduler->describe(&search->query, jobs, error))
        return NULL;
    for (size_t i = 0; i < jobs->len; i++) {
        if (job_is(jobs->pdata[i], JOB_RUNNING)) {
            running = jobs->pdata[i];
            running_count++;
        }
    }
    if (running_count == 1)
        return lookup_own(search, running->id, error);
    g_ptr_array_sort(jobs, job_compare_ids);
    *is_list = true;
    return g_steal_pointer(&jobs);
}
