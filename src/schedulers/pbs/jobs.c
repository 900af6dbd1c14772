#include "schedulers/pbs/jobs.h"

#include "base/hostlist.h"
#include "model/job_id.h"
#include "schedulers/answers.h"
#include "schedulers/pbs/attributes.h"
#include "schedulers/tool.h"

#include <string.h>

/* Exit statuses of qstat. */
enum { PBS_HAS_FINISHED = 35, PBS_UNKNOWN_JOB = 153 };

#define IDS_PER_CALL 500

static const char *ending_of(GHashTable *attributes)
{
    const char *status = either_attribute(attributes, "Exit_status", "exit_status");
    const char *state = attribute(attributes, "job_state");

    /* It never ran, unless it is an expired subjob or was moved to another server. */
    if (!attribute(attributes, "exec_host"))
        return strpbrk(state, "XM") ? JOB_ENDED : "CANCELLED";
    if (!status)
        return JOB_ENDED;
    if (g_str_equal(status, "0"))
        return JOB_COMPLETED;
    /* The two families number their reasons differently, and only Torque writes this name with a small e. */
    bool is_torque = attribute(attributes, "exit_status") != NULL;
    if (g_str_equal(status, is_torque ? "-11" : "-29"))
        return "TIMEOUT";
    if (g_str_equal(status, is_torque ? "-10" : "-27"))
        return "OUT_OF_MEMORY";
    return g_str_equal(status, "271") ? "CANCELLED" : "FAILED";
}

static void read_state(GHashTable *attributes, struct job *job)
{
    const char *state = attribute(attributes, "job_state"), *comment = attribute(attributes, "comment");
    const char *depend = attribute(attributes, "depend"), *begin = attribute(attributes, "Execution_Time");
    char letter = state ? *state : 'Q';

    if (letter == 'R')
        job->state = g_strdup(JOB_RUNNING);
    else if (strchr("SU", letter))
        job->state = g_strdup(JOB_SUSPENDED);
    else if (strchr("QHWT", letter))
        job->state = g_strdup(JOB_PENDING);
    else
        job->state = g_strdup(ending_of(attributes));

    if (letter == 'H' && depend)
        job->reason = g_strdup_printf("it depends on another job (%s)", depend);
    else if (letter == 'H')
        job->reason = g_strdup(comment ? comment : "it is held; `qrls` lets it go");
    else if (letter == 'W' && begin)
        job->reason = g_strdup_printf("it may not start before %s", begin);
    else if (job_is(job, JOB_PENDING))
        job->reason = g_strdup(comment);
}

/* Adds up a chunk such as (node01[0]:ncpus=2:mem=1048576kb+node01[1]:ngpus=1) */
static void read_chunk(const char *chunk, struct allocation *allocation)
{
    g_auto(GStrv) parts = g_strsplit_set(chunk, "():+", -1);

    allocation->gpus = MAX(allocation->gpus, 0);
    for (char **part = parts; *part; part++) {
        const char *value = strchr(*part, '=');
        if (g_str_has_prefix(*part, "ncpus="))
            allocation->cores = quantity_plus(allocation->cores, count_or_unknown(value + 1));
        else if (g_str_has_prefix(*part, "ngpus="))
            allocation->gpus = quantity_plus(allocation->gpus, count_or_unknown(value + 1));
        else if (g_str_has_prefix(*part, "mem="))
            allocation->mem_bytes = quantity_plus(allocation->mem_bytes, size_or_unknown(value + 1, 1));
    }
}

/* Torque lists GPUs as n1-gpu/0+n1-gpu/1, and its memory is asked for each process or for the whole job. */
static void add_torque_resources(GHashTable *attributes, struct job *job)
{
    const char *gpus = attribute(attributes, "exec_gpus");
    int64_t per_core = size_or_unknown(attribute(attributes, "Resource_List.pmem"), 1);
    g_auto(GStrv) devices = g_strsplit(gpus ? gpus : "", "+", -1);

    job->cores = job->gpus = 0;
    for (size_t i = 0; i < job->allocations->len; i++) {
        struct allocation *allocation = job_allocation(job, i);
        g_autofree char *prefix = g_strconcat(allocation->node, "-gpu/", NULL);
        allocation->gpus = 0;
        for (char **device = devices; *device; device++)
            if (g_str_has_prefix(*device, prefix))
                allocation->gpus = quantity_plus(allocation->gpus, ranges_count(*device + strlen(prefix)));
        bool has_it_all = job->allocations->len == 1 && is_known(job->mem_bytes);
        allocation->mem_bytes = has_it_all ? job->mem_bytes : quantity_times(per_core, allocation->cores);
        job->cores = quantity_plus(job->cores, allocation->cores);
        job->gpus += allocation->gpus;
    }
    if (!is_known(job->mem_bytes))
        job->mem_bytes = quantity_times(per_core, job->cores);
}

/* exec_host has an entry for each chunk of exec_vnode: n1/0*2+n2/0. Torque's lists cores: n1/0-3+n2/0,2. */
static void add_allocations(GHashTable *attributes, struct job *job)
{
    const char *vnodes = attribute(attributes, "exec_vnode");
    g_auto(GStrv) hosts = g_strsplit(attribute(attributes, "exec_host"), "+", -1);
    g_auto(GStrv) chunks = g_strsplit(vnodes ? vnodes : "", ")+(", -1);
    bool has_chunks = g_strv_length(chunks) == g_strv_length(hosts);

    for (size_t i = 0; hosts[i]; i++) {
        g_autofree char *node = g_strndup(hosts[i], strcspn(hosts[i], "/:"));
        const char *cores = strchr(hosts[i], '/');
        struct allocation *allocation = job_allocation_on(job, node);
        if (has_chunks)
            read_chunk(chunks[i], allocation);
        else if (!vnodes && cores)
            allocation->cores = quantity_plus(allocation->cores, ranges_count(cores + 1));
    }
    if (!vnodes)
        add_torque_resources(attributes, job);
    if (job->allocations->len > 0)
        job_allocation(job, 0)->session = count_or_unknown(attribute(attributes, "session_id"));
    job_list_nodes(job);
}

static struct job *job_from_attributes(const char *scheduler, const char *id, GHashTable *attributes)
{
    struct job *job = job_new(scheduler);
    const char *owner = attribute(attributes, "Job_Owner"), *bracket = strchr(id, '[');

    job->id = g_strdup(id);
    job->array_id = bracket ? g_strdup_printf("%.*s[]%s", (int)(bracket - id), id, strchrnul(id, '.')) : NULL;
    job->name = g_strdup(attribute(attributes, "Job_Name"));
    job->user = owner ? g_strndup(owner, strcspn(owner, "@")) : NULL;
    job->queue = g_strdup(attribute(attributes, "queue"));
    job->project = text_unless_none(attribute(attributes, "project"));
    if (!job->project)
        job->project = text_unless_none(attribute(attributes, "Account_Name"));
    read_state(attributes, job);
    job->submit = local_time_or_unknown(attribute(attributes, "ctime"), PBS_TIME_FORMAT);
    job->limit_ms = duration_or_unknown(attribute(attributes, "Resource_List.walltime"));
    job->nodes = count_or_unknown(attribute(attributes, "Resource_List.nodect"));
    job->cores = count_or_unknown(either_attribute(attributes, "Resource_List.ncpus", "Resource_List.procs"));
    job->mem_bytes = size_or_unknown(attribute(attributes, "Resource_List.mem"), 1);
    job->gpus = count_or_unknown(attribute(attributes, "Resource_List.ngpus"));
    if (job_is(job, JOB_PENDING)) {
        job->start = local_time_or_unknown(attribute(attributes, "estimated.start_time"), PBS_TIME_FORMAT);
    } else if (attribute(attributes, "exec_host")) {
        job->start =
            local_time_or_unknown(either_attribute(attributes, "stime", "start_time"), PBS_TIME_FORMAT);
        job->elapsed_ms = duration_or_unknown(attribute(attributes, "resources_used.walltime"));
        if (!is_known(job->elapsed_ms) && is_known(job->start) && job_is(job, JOB_RUNNING))
            job->elapsed_ms = MAX(0, job->as_of_ms - job->start * 1000);
        job->cpu_ms = duration_or_unknown(attribute(attributes, "resources_used.cput"));
        job->mem_used_bytes = size_or_unknown(attribute(attributes, "resources_used.mem"), 1);
        add_allocations(attributes, job);
    }
    return job;
}

/*
 * A record is a job's id and then its attributes. Texts are not escaped, so an account can imitate later
 * lines; the owner, the state and the usage come before any such text.
 */
static void read_record(const char *scheduler, const char *record, GPtrArray *jobs)
{
    g_auto(GStrv) lines = pbs_lines(record);

    /* An array's parent says nothing that its tasks do not. */
    if (!lines[0] || !is_plain_word(lines[0]) || strstr(lines[0], "[]"))
        return;
    g_autoptr(GHashTable) attributes = pbs_attributes(lines + 1);
    g_ptr_array_add(jobs, job_from_attributes(scheduler, lines[0], attributes));
}

static bool ask(const char *option, char *const *ids, size_t count, struct tool_result *result,
                GError **error)
{
    const char *argv[IDS_PER_CALL + 5] = { "qstat", "-f", "-t" };
    size_t words = 3;

    if (option)
        argv[words++] = option;
    memcpy(argv + words, ids, count * sizeof *ids);
    return tool_run(argv, result, error);
}

static bool describe_ids(const char *scheduler, char *const *ids, size_t count, GPtrArray *jobs,
                         GError **error)
{
    g_auto(tool_result_t) result = { 0 };

    if (!ask(NULL, ids, count, &result, error))
        return false;
    if (result.status == PBS_HAS_FINISHED && !ask("-x", ids, count, &result, error))
        return false;
    if (result.status != PBS_UNKNOWN_JOB && !strstr(result.err->str, "illegally formed") &&
        !tool_succeeded(&result, error))
        return false;
    g_string_prepend_c(result.out, '\n');
    g_auto(GStrv) records = g_strsplit(result.out->str, "\nJob Id: ", -1);
    for (char **record = records + 1; *record; record++)
        read_record(scheduler, *record, jobs);
    return true;
}

static bool describe_all(const char *scheduler, const char *user, GPtrArray *jobs, GError **error)
{
    g_auto(tool_result_t) selected = { 0 };

    if (!tool_run((const char *[]){ "qselect", "-u", user, NULL }, &selected, error) ||
        !tool_succeeded(&selected, error))
        return false;
    g_auto(GStrv) ids = g_strsplit(g_strstrip(selected.out->str), "\n", -1);
    for (size_t done = 0, count = g_strv_length(ids); done < count; done += IDS_PER_CALL)
        if (!describe_ids(scheduler, ids + done, MIN(count - done, IDS_PER_CALL), jobs, error))
            return false;
    return true;
}

static bool describe(const char *scheduler, const struct query *query, GPtrArray *jobs, GError **error)
{
    if (!query->id)
        return describe_all(scheduler, query->user, jobs, error);
    if (!describe_ids(scheduler, (char *const *)&query->id, 1, jobs, error))
        return false;
    if (jobs->len > 0 || !is_known(count_or_unknown(query->id)))
        return true;
    /* An array is not found by its bare number. */
    g_autofree char *as_array = g_strconcat(query->id, "[]", NULL);
    return describe_ids(scheduler, &as_array, 1, jobs, error);
}

bool pbs_describe(const struct query *query, GPtrArray *jobs, GError **error)
{
    return describe(PBS_SCHEDULER_NAME, query, jobs, error);
}

bool torque_describe(const struct query *query, GPtrArray *jobs, GError **error)
{
    return describe(TORQUE_SCHEDULER_NAME, query, jobs, error);
}
