#include "model/job.h"

#include "base/hostlist.h"
#include "model/job_id.h"

#include <string.h>

#define COMPONENT_REACH 1000

static const struct shape allocation_shape;

static void allocation_free(void *allocation)
{
    shape_free(&allocation_shape, allocation);
}

static const struct field allocation_fields[] = {
    { FIELD(allocation, node, FIELD_TEXT) },
    { FIELD(allocation, job_id, FIELD_TEXT) },
    { FIELD(allocation, component, FIELD_QUANTITY) },
    { FIELD(allocation, cores, FIELD_QUANTITY) },
    { FIELD(allocation, mem_bytes, FIELD_QUANTITY) },
    { FIELD(allocation, gpus, FIELD_QUANTITY) },
    { FIELD(allocation, session, FIELD_QUANTITY) },
    { FIELD(allocation, shares_gpus, FIELD_FLAG) },
    { 0 },
};

static const struct shape allocation_shape = { .size = sizeof(struct allocation),
                                               .free = allocation_free,
                                               .fields = allocation_fields };

static const struct field job_fields[] = {
    { FIELD(job, scheduler, FIELD_TEXT) },
    { FIELD(job, id, FIELD_TEXT) },
    { FIELD(job, array_id, FIELD_TEXT) },
    { FIELD(job, name, FIELD_TEXT) },
    { FIELD(job, user, FIELD_TEXT) },
    { FIELD(job, queue, FIELD_TEXT) },
    { FIELD(job, project, FIELD_TEXT) },
    { FIELD(job, state, FIELD_TEXT) },
    { FIELD(job, reason, FIELD_TEXT) },
    { FIELD(job, node_list, FIELD_TEXT) },
    { FIELD(job, raw_id, FIELD_TEXT) },
    { FIELD(job, cluster, FIELD_TEXT) },
    { FIELD(job, tasks, FIELD_QUANTITY) },
    { FIELD(job, submit, FIELD_QUANTITY) },
    { FIELD(job, start, FIELD_QUANTITY) },
    { FIELD(job, end, FIELD_QUANTITY) },
    { FIELD(job, as_of_ms, FIELD_QUANTITY) },
    { FIELD(job, elapsed_ms, FIELD_QUANTITY) },
    { FIELD(job, limit_ms, FIELD_QUANTITY) },
    { FIELD(job, nodes, FIELD_QUANTITY) },
    { FIELD(job, cores, FIELD_QUANTITY) },
    { FIELD(job, mem_bytes, FIELD_QUANTITY) },
    { FIELD(job, gpus, FIELD_QUANTITY) },
    { FIELD(job, cpu_ms, FIELD_QUANTITY) },
    { FIELD(job, mem_used_bytes, FIELD_QUANTITY) },
    { FIELD(job, usage_lag_ms, FIELD_QUANTITY) },
    { FIELD(job, left_gpus_idle, FIELD_FLAG) },
    { FIELD(job, mem_ceiling_bytes, FIELD_QUANTITY) },
    { FIELD(job, earlier_ms, FIELD_QUANTITY) },
    { FIELD(job, was_resized, FIELD_FLAG) },
    { FIELD(job, was_killed, FIELD_FLAG) },
    { FIELD(job, qos, FIELD_TEXT) },
    { FIELD(job, gpu_types, FIELD_TEXT) },
    { FIELD(job, resources, FIELD_TEXT) },
    { FIELD(job, gpu_resource, FIELD_TEXT) },
    { FIELD(job, gpu_type_resource, FIELD_TEXT) },
    { "gpu_device", FIELD_TEXT, offsetof(struct job, gpu_need.device) },
    { "gpu_device_bytes", FIELD_QUANTITY, offsetof(struct job, gpu_need.device_bytes) },
    { "gpu_mem_peak_bytes", FIELD_QUANTITY, offsetof(struct job, gpu_need.mem_bytes) },
    { "gpu_load_permille", FIELD_QUANTITY, offsetof(struct job, gpu_need.permille) },
    { FIELD(job, allocations, FIELD_LIST), &allocation_shape },
    { 0 },
};

const struct shape job_shape = { .size = sizeof(struct job),
                                 .free = (GDestroyNotify)job_free,
                                 .fields = job_fields };

struct job *job_new(const char *scheduler)
{
    struct job *job = shape_new(&job_shape);

    job->scheduler = g_strdup(scheduler);
    job->as_of_ms = g_get_real_time() / 1000;
    return job;
}

void job_free(struct job *job)
{
    shape_free(&job_shape, job);
}

GPtrArray *job_list_new(void)
{
    return g_ptr_array_new_with_free_func(job_shape.free);
}

/* Adds a component of a heterogeneous job to the whole, and frees it. */
static void add_component(struct job *whole, struct job *part)
{
    if (job_is(whole, JOB_COMPLETED) || (job_has_ended(whole) && !job_has_ended(part)))
        set_text(&whole->state, part->state);
    if (whole->node_list && part->node_list && !g_str_equal(whole->node_list, part->node_list)) {
        g_autofree char *both_lists = g_strconcat(whole->node_list, ",", part->node_list, NULL);
        set_text(&whole->node_list, both_lists);
    }
    whole->nodes = quantity_plus(whole->nodes, part->nodes);
    whole->cores = quantity_plus(whole->cores, part->cores);
    whole->mem_bytes = quantity_plus(whole->mem_bytes, part->mem_bytes);
    if (part->gpus > 0 && g_strcmp0(whole->gpu_types, part->gpu_types) != 0)
        set_text(&whole->gpu_types, whole->gpus > 0 ? NULL : part->gpu_types);
    gpu_need_clear(&whole->gpu_need);
    whole->gpus = quantity_plus(whole->gpus, part->gpus);
    whole->cpu_ms = quantity_plus(whole->cpu_ms, part->cpu_ms);
    whole->mem_used_bytes = quantity_plus(whole->mem_used_bytes, part->mem_used_bytes);
    whole->mem_ceiling_bytes = quantity_plus(whole->mem_ceiling_bytes, part->mem_ceiling_bytes);
    whole->earlier_ms = MAX(whole->earlier_ms, part->earlier_ms);
    whole->was_killed |= part->was_killed;
    if (part->gpus > 0 && !part->left_gpus_idle)
        whole->left_gpus_idle = false;
    whole->limit_ms = MAX(whole->limit_ms, part->limit_ms);
    for (size_t i = 0; i < part->allocations->len; i++)
        g_ptr_array_add(whole->allocations, part->allocations->pdata[i]);
    g_ptr_array_set_free_func(part->allocations, NULL);
    job_list_nodes(whole);
    job_free(part);
}

void job_list_add(GPtrArray *jobs, struct job *job, const char *asked_id)
{
    char *plus = strchr(job->id, '+');
    int64_t asked;

    if (!plus) {
        g_ptr_array_add(jobs, job);
        return;
    }
    int64_t leader = g_ascii_strtoll(job->id, NULL, 10);
    if (!asked_id || (parse_count(asked_id, &asked) && asked == leader))
        *plus = '\0';
    /* Components are listed near each other, so a list of very many jobs is not searched to its start. */
    for (size_t i = jobs->len; i-- > 0 && jobs->len - i <= COMPONENT_REACH;) {
        if (g_str_equal(job_at(jobs, i)->id, job->id) &&
            g_strcmp0(job_at(jobs, i)->cluster, job->cluster) == 0) {
            add_component(jobs->pdata[i], job);
            return;
        }
    }
    g_ptr_array_add(jobs, job);
}

GHashTable *job_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void job_list_take_new(GPtrArray *all, GPtrArray *jobs, GHashTable *seen)
{
    for (size_t i = 0; i < jobs->len; i++) {
        const struct job *job = jobs->pdata[i];
        if (g_hash_table_add(seen, g_strconcat(job->id, " ", job->cluster, NULL)))
            g_ptr_array_add(all, g_steal_pointer(&jobs->pdata[i]));
    }
    g_ptr_array_set_size(jobs, 0);
}

int job_compare_ids(const void *first, const void *second)
{
    const struct job *a = *(struct job *const *)first, *b = *(struct job *const *)second;
    const int order = strverscmp(a->id, b->id);

    return order ? order : g_strcmp0(a->cluster, b->cluster);
}

bool jobs_are_one_array(const GPtrArray *jobs)
{
    for (size_t i = 0; i < jobs->len; i++) {
        const struct job *job = job_at(jobs, i), *first = job_at(jobs, 0);
        if (!job->array_id || !g_str_equal(job->array_id, first->array_id) ||
            g_strcmp0(job->cluster, first->cluster) != 0)
            return false;
    }
    return jobs->len > 0;
}

bool jobs_may_have_gpus(const GPtrArray *jobs)
{
    for (size_t i = 0; i < jobs->len; i++)
        if (job_at(jobs, i)->gpus != 0)
            return true;
    return false;
}

int64_t job_task(const struct job *job)
{
    struct job_id id;

    return job->array_id && job_id_parse(job->id, DOT_IS_TASK, &id) && id.form == ID_ARRAY ? id.task
                                                                                           : UNKNOWN;
}

bool job_is_outside_range(const struct job *job, const char *asked_id)
{
    struct job_id asked;

    return asked_id && job_id_parse(asked_id, DOT_IS_TASK, &asked) && asked.form == ID_RANGE &&
           is_known(job_task(job)) && !ranges_contain(asked.range, job_task(job));
}

struct allocation *job_add_allocation(struct job *job, const char *node, const char *job_id)
{
    struct allocation *allocation = shape_new(&allocation_shape);

    allocation->node = g_strdup(node);
    allocation->job_id = g_strdup(job_id);
    g_ptr_array_add(job->allocations, allocation);
    return allocation;
}

struct allocation *job_allocation_on(struct job *job, const char *node)
{
    /* Backwards, since schedulers list the slots of one node together. */
    for (size_t i = job->allocations->len; i-- > 0;)
        if (g_str_equal(job_allocation(job, i)->node, node))
            return job_allocation(job, i);
    return job_add_allocation(job, node, job->id);
}

void job_list_nodes(struct job *job)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (size_t i = 0; i < job->allocations->len; i++)
        if (g_hash_table_add(seen, job_allocation(job, i)->node))
            g_ptr_array_add(names, job_allocation(job, i)->node);
    if (names->len == 0)
        return;
    g_free(job->node_list);
    job->node_list = hostlist_fold(names);
    job->nodes = names->len;
}

const char *job_gpu_type(const struct job *job)
{
    return job->gpu_types && *job->gpu_types && !strchr(job->gpu_types, '=') ? job->gpu_types : NULL;
}

int64_t job_gpus_on_node(const struct job *job)
{
    const int64_t nodes = MAX(job->nodes, 1);
    int64_t most = job->gpus > 0 ? (job->gpus - 1) / nodes + 1 : job->gpus;

    for (size_t i = 0; i < job->allocations->len; i++)
        most = MAX(most, job_allocation(job, i)->gpus);
    return most;
}

bool job_has_ended(const struct job *job)
{
    return !job_is(job, JOB_PENDING) && !job_is(job, JOB_RUNNING) && !job_is(job, JOB_SUSPENDED);
}

bool job_same_placement(const struct job *a, const struct job *b)
{
    if (a->start != b->start || a->allocations->len != b->allocations->len)
        return false;
    for (size_t i = 0; i < a->allocations->len; i++)
        if (g_strcmp0(job_allocation(a, i)->node, job_allocation(b, i)->node) != 0)
            return false;
    return true;
}
