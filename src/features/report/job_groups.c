#include "features/report/job_groups.h"

#include "features/report/gpu_advice.h"
#include "features/report/script_lines.h"
#include "model/workflow.h"

#include <inttypes.h>

/* Each group's offers take a look at the cluster's recent runs, so only the largest groups get them. */
#define MAX_GPU_QUESTIONS 20

/* Jobs with one owner, workflow and request, before those that ran out of something are set apart. */
struct family {
    GPtrArray *by_shortage[SHORTAGES]; /* struct job */
    const struct job *first;
    double core_ms;
    bool has_run;
};

static void family_free(void *data)
{
    struct family *family = data;

    for (size_t i = 0; i < SHORTAGES; i++)
        g_ptr_array_unref(family->by_shortage[i]);
    g_free(family);
}

static struct family *family_new(const struct job *first)
{
    struct family *family = g_new0(struct family, 1);

    family->first = first;
    for (size_t i = 0; i < SHORTAGES; i++)
        family->by_shortage[i] = g_ptr_array_new();
    return family;
}

static void group_free(void *data)
{
    struct job_group *group = data;

    g_ptr_array_unref(group->like.jobs);
    g_ptr_array_unref(group->advice);
    g_free(group->workflow);
    g_free(group);
}

/* Each text of a key has its length before it, so that no name can imitate another key. */
static void append_text(GString *key, const char *text)
{
    g_string_append_printf(key, "%zu:%s", text ? strlen(text) : 0, text ? text : "");
}

/* Returns a key that begins with the job's owner and this text. The caller frees it. */
static GString *key_of_owner(const struct job *job, const char *text)
{
    GString *key = g_string_new(NULL);

    append_text(key, job->user);
    append_text(key, job->cluster);
    append_text(key, text);
    return key;
}

static char *array_key(const struct job *job)
{
    return g_string_free(key_of_owner(job, job->array_id), FALSE);
}

/* A pipeline that tries a job again keeps its name, and a user who submits a task again keeps its number. */
static char *retry_key(const struct job *job)
{
    GString *key = key_of_owner(job, job->name);

    g_string_append_printf(key, "%" PRId64, job_task(job));
    return g_string_free(key, FALSE);
}

static char *family_key(const struct job *job)
{
    g_autoptr(GString) workflow = g_string_new(NULL);
    GString *key = key_of_owner(job, workflow_of_name(job->name, workflow));
    g_autofree char *gpu_types = g_ascii_strdown(job->gpu_types ? job->gpu_types : "", -1);

    append_text(key, job->queue);
    append_text(key, gpu_types);
    /* Nothing shows that jobs with no name have anything in common. */
    if (!job->name)
        append_text(key, job->array_id ? job->array_id : job->id);
    g_string_append_printf(key, "%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64, job->nodes,
                           job->cores, MAX(job->gpus, 0), job->mem_bytes, job->limit_ms);
    return g_string_free(key, FALSE);
}

static bool has_larger_request(const struct job *a, const struct job *b)
{
    const int64_t figures[][2] = {
        { job_has_run(a), job_has_run(b) },
        { a->nodes, b->nodes },
        { a->cores, b->cores },
        { a->gpus, b->gpus },
        { a->mem_bytes, b->mem_bytes },
        { a->limit_ms, b->limit_ms },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        if (figures[i][0] != figures[i][1])
            return figures[i][0] > figures[i][1];
    return false;
}

/* Returns each array's task with the largest request, by array_key(). */
static GHashTable *find_largest_tasks(const GPtrArray *jobs)
{
    GHashTable *largest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < jobs->len; i++) {
        g_autofree char *key = job_at(jobs, i)->array_id ? array_key(job_at(jobs, i)) : NULL;
        const struct job *other = key ? g_hash_table_lookup(largest, key) : NULL;
        if (key && (!other || has_larger_request(job_at(jobs, i), other)))
            g_hash_table_insert(largest, g_steal_pointer(&key), jobs->pdata[i]);
    }
    return largest;
}

/* An array has one script, so its tasks stay together even if they were given unlike amounts. */
static GPtrArray *find_families(const GPtrArray *jobs)
{
    g_autoptr(GHashTable) largest_tasks = find_largest_tasks(jobs);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *families = g_ptr_array_new_with_free_func(family_free);

    for (size_t i = 0; i < jobs->len; i++) {
        const struct job *job = job_at(jobs, i);
        g_autofree char *array = job->array_id ? array_key(job) : NULL;
        g_autofree char *key = family_key(array ? g_hash_table_lookup(largest_tasks, array) : job);
        struct family *family = g_hash_table_lookup(by_key, key);
        if (!family) {
            family = family_new(job);
            g_ptr_array_add(families, family);
            g_hash_table_insert(by_key, g_steal_pointer(&key), family);
        }
        g_ptr_array_add(family->by_shortage[shortage_of(job)], (void *)job);
        family->core_ms += (double)MAX(job->cores, 1) * (double)MAX(job->elapsed_ms, 0);
        family->has_run |= job_has_run(job) || shortage_of(job) != SHORT_OF_NOTHING;
    }
    return families;
}

static int compare_families(const void *first, const void *second)
{
    const struct family *a = *(struct family *const *)first, *b = *(struct family *const *)second;

    if (a->core_ms != b->core_ms)
        return a->core_ms > b->core_ms ? -1 : 1;
    return job_compare_ids(&a->first, &b->first);
}

/* What a job had was enough if it completed, so its need with headroom is never more than that. */
static int64_t within_request(int64_t needed, int64_t given)
{
    const int64_t most = (int64_t)((double)given / HEADROOM);

    if (given <= 0)
        return needed;
    return is_known(needed) ? MIN(needed, most) : most;
}

static void raise_needs(struct needs *needs, struct needs other)
{
    needs->node_bytes = MAX(needs->node_bytes, other.node_bytes);
    needs->time_ms = MAX(needs->time_ms, other.time_ms);
}

/* Returns the most that completed jobs needed (struct needs), by the retry_key() of those that did not. */
static GHashTable *find_retries(const GPtrArray *jobs)
{
    GHashTable *retries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    for (size_t i = 0; i < jobs->len; i++) {
        const struct job *job = job_at(jobs, i);
        if (job->name && job_has_ended(job) && !job_is(job, JOB_COMPLETED))
            g_hash_table_insert(retries, retry_key(job), g_new0(struct needs, 1));
    }
    for (size_t i = 0; i < jobs->len; i++) {
        const struct job *job = job_at(jobs, i);
        g_autofree char *key = job_is(job, JOB_COMPLETED) ? retry_key(job) : NULL;
        struct needs *needs = key ? g_hash_table_lookup(retries, key) : NULL;
        if (needs)
            raise_needs(needs, (struct needs){ within_request(needs_of(job).node_bytes, job_mem_on_node(job)),
                                               within_request(job->elapsed_ms, job->limit_ms) });
    }
    return retries;
}

/* `like` has its jobs and flags, and this works out the rest. */
static struct job_group *group_new(struct like_jobs like, GHashTable *retries)
{
    struct job_group *group = g_new(struct job_group, 1);
    g_autoptr(GString) workflow = g_string_new(NULL);

    for (size_t i = 0; i < like.jobs->len; i++) {
        const struct job *job = job_at(like.jobs, i);
        g_autofree char *key = job_is(job, JOB_COMPLETED) ? NULL : retry_key(job);
        const struct needs *retried = key ? g_hash_table_lookup(retries, key) : NULL;
        if (retried)
            raise_needs(&like.retried, *retried);
        if (!like.largest || has_larger_request(job, like.largest))
            like.largest = job;
    }
    *group = (struct job_group){ like, g_strdup(workflow_of_name(like.largest->name, workflow)),
                                 advise_ended(&like) };
    g_ptr_array_ref(like.jobs);
    return group;
}

GPtrArray *job_groups_of(const GPtrArray *jobs)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(jobs->len);
    GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);

    for (size_t i = 0; i < jobs->len; i++)
        g_ptr_array_add(sorted, jobs->pdata[i]);
    g_ptr_array_sort(sorted, job_compare_ids);
    g_autoptr(GPtrArray) families = find_families(sorted);
    g_autoptr(GHashTable) retries = find_retries(sorted);
    g_ptr_array_sort(families, compare_families);
    for (size_t i = 0; i < families->len; i++) {
        const struct family *family = families->pdata[i];
        size_t parts = 0;
        for (size_t shortage = 0; shortage < SHORTAGES; shortage++)
            parts += family->by_shortage[shortage]->len > 0;
        for (size_t shortage = 0; family->has_run && shortage < SHORTAGES; shortage++) {
            const struct like_jobs like = { .jobs = family->by_shortage[shortage],
                                            .is_part = parts > 1,
                                            .is_named = jobs->len > 1 };
            if (like.jobs->len > 0)
                g_ptr_array_add(groups, group_new(like, retries));
        }
    }
    return groups;
}

void job_groups_fit_gpus(GPtrArray *groups, const struct endpoint *records, const char *cluster)
{
    size_t questions = 0;

    for (size_t i = 0; i < groups->len && questions < MAX_GPU_QUESTIONS; i++) {
        struct job_group *group = groups->pdata[i];
        struct gpu_case judged =
            gpu_case_of_ended((struct job **)group->like.jobs->pdata, group->like.jobs->len);
        g_autoptr(GPtrArray) offers =
            gpu_case_fetch_offers(&judged, records, judged.job->cluster ? judged.job->cluster : cluster);
        if (!offers)
            continue;
        g_autofree char *subject = like_jobs_subject(&group->like, "hungriest");
        judged.subject = subject;
        advise_on_gpu_type(group->advice, &judged, offers);
        questions++;
    }
}

/* Returns what the advice of either kind asks for, or UNKNOWN. */
static int64_t advised(const struct job_group *group, const char *kind, const char *other_kind)
{
    const struct advice *advice = advice_find(group->advice, kind);

    if (!advice)
        advice = advice_find(group->advice, other_kind);
    return advice ? advice->amount : UNKNOWN;
}

/* It takes the line over, which may be NULL. */
static void add_line(GString *lines, char *line)
{
    if (line)
        g_string_append_printf(lines, "%s%s", lines->len ? "\n" : "", line);
    g_free(line);
}

static struct next_request present_request(const struct job_group *group)
{
    struct next_request request = { group->like.largest->cores, UNKNOWN, UNKNOWN };

    for (size_t i = 0; i < group->like.jobs->len; i++) {
        request.node_bytes = MAX(request.node_bytes, job_mem_on_node(job_at(group->like.jobs, i)));
        request.limit_ms = MAX(request.limit_ms, job_at(group->like.jobs, i)->limit_ms);
    }
    return request;
}

struct next_request job_group_request(const struct job_group *group)
{
    const struct job *job = group->like.largest;
    const int64_t cores = advised(group, "serial", "idle_cores");
    const int64_t node_bytes = advised(group, "out_of_memory", "spare_memory");
    const int64_t limit_ms = advised(group, "timeout", "spare_time");
    const struct advice *on_gpus = advice_find(group->advice, "smaller_gpu");
    struct next_request request = present_request(group);
    GString *lines = g_string_new(NULL);

    if (!is_known(cores) && !is_known(node_bytes) && !is_known(limit_ms) && !on_gpus) {
        g_string_free(lines, TRUE);
        return request;
    }
    if (is_known(cores)) {
        request.cores = cores;
        add_line(lines, line_for_cores(job, cores));
    }
    if (is_known(node_bytes))
        request.node_bytes = node_bytes;
    /* Unchanged memory is named too, lest it shrink with the cores. But several nodes' may be uneven. */
    if (is_known(node_bytes) || (request.node_bytes > 0 && job->nodes == 1)) {
        char *line =
            line_for_memory(job, request.node_bytes, is_known(cores) ? cores : job_cores_on_node(job));
        request.names_memory = line != NULL;
        add_line(lines, line);
    }
    if (is_known(limit_ms))
        request.limit_ms = limit_ms;
    if (on_gpus && request.limit_ms > 0 && request.limit_ms < on_gpus->amount)
        request.limit_ms = script_round_time((double)on_gpus->amount);
    if (request.limit_ms > 0)
        add_line(lines, line_for_time(job, request.limit_ms));
    if (on_gpus)
        add_line(lines, g_strdup(on_gpus->directive));
    request.lines = g_string_free(lines, lines->len == 0);
    return request;
}
