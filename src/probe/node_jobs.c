#include "probe/node_jobs.h"

#include "probe/files.h"
#include "probe/gpu_owner.h"
#include "probe/probe.h"

#include <string.h>
#include <unistd.h>

#define MAX_GPU_NAMES 56 /* eight cards of seven MIG instances */
#define GPU_TIMEOUT_MS 2000
#define GPU_REST_MS (10 * MINUTE * 1000) /* after a reading that found none */

struct node_job {
    struct job_key key;
    char *id;
    int64_t uid;
    bool is_uid_confirmed;
    probe_t *probe;
    GPtrArray *gpu_names;
    unsigned seen; /* the last update of the node's processes that found one of the job's */
};

struct node_jobs {
    const struct node_processes *node;
    GHashTable *by_key;
    gpu_reader_t *gpus;    /* only while there are jobs, since it keeps a GPU from being reset */
    int64_t gpus_again_ms; /* when a reader may next be started, since boot */
    GError *gpu_failure;
    bool has_gpus; /* as far as can be told while they do not answer */
};

static guint hash_key(const void *key)
{
    const struct job_key *job = key;

    return (guint)job->number * 31 + (guint)job->task;
}

static gboolean keys_equal(const void *left, const void *right)
{
    const struct job_key *a = left, *b = right;

    return a->number == b->number && a->task == b->task && a->scheduler == b->scheduler;
}

static void job_free(void *data)
{
    struct node_job *job = data;

    probe_free(job->probe);
    g_ptr_array_unref(job->gpu_names);
    g_free(job->id);
    g_free(job);
}

node_jobs_t *node_jobs_new(const struct node_processes *node)
{
    node_jobs_t *jobs = g_new(node_jobs_t, 1);
    g_autofree char *driver = g_strconcat(node->root, "/dev/nvidiactl", NULL);

    *jobs = (node_jobs_t){ .node = node,
                           .by_key = g_hash_table_new_full(hash_key, keys_equal, NULL, job_free),
                           .has_gpus = access(driver, F_OK) == 0 };
    return jobs;
}

void node_jobs_free(node_jobs_t *jobs)
{
    g_hash_table_unref(jobs->by_key);
    gpu_reader_stop(jobs->gpus);
    g_clear_error(&jobs->gpu_failure);
    g_free(jobs);
}

static struct node_job *add_job(node_jobs_t *jobs, struct job_key key)
{
    const struct node_processes *node = jobs->node;
    struct node_job *job = g_new(struct node_job, 1);

    *job = (struct node_job){
        .key = key,
        .id = job_key_text(key),
        .uid = UNKNOWN,
        .gpu_names = g_ptr_array_new_with_free_func(g_free),
    };
    const struct target target = {
        .root = node->root,
        .scheduler = key.scheduler,
        .job_id = job->id,
        .node = node->host,
        .session = UNKNOWN,
    };
    job->probe = probe_new_for_agent(&target, node->by_pid);
    g_hash_table_insert(jobs->by_key, &job->key, job);
    return job;
}

static bool is_member(const struct node_process *process)
{
    return process && process->origin.tie == TIE_JOB && !process->is_step_daemon;
}

static void note_job_of(node_jobs_t *jobs, const struct node_process *member, size_t max_jobs)
{
    struct node_job *job = g_hash_table_lookup(jobs->by_key, &member->origin.job);

    /* Jobs that only an environment names may be made up, so they get only half the room. */
    if (!job && g_hash_table_size(jobs->by_key) >= (member->origin.is_confirmed ? max_jobs : max_jobs / 2))
        return;
    if (!job)
        job = add_job(jobs, member->origin.job);
    job->seen = jobs->node->updates;
    if (member->uid > 0 && (!is_known(job->uid) || (member->origin.is_confirmed && !job->is_uid_confirmed))) {
        job->uid = member->uid;
        job->is_uid_confirmed = member->origin.is_confirmed;
    }
}

/*
 * The agent is outside the job's device cgroup, within which CUDA_VISIBLE_DEVICES counts from 0. Slurm and
 * LSF also give the node's own numbers, and UUIDs are the same everywhere.
 */
static char *gpu_list_in(const char *environment, bool is_slurm)
{
    static const char *const of_slurm[] = { "SLURM_JOB_GPUS=", "SLURM_STEP_GPUS=", NULL };
    static const char *const of_others[] = { "CUDA_VISIBLE_DEVICES_ORIG=", "CUDA_VISIBLE_DEVICES=",
                                             "ROCR_VISIBLE_DEVICES=", NULL };
    const char *cuda = line_after(environment, "CUDA_VISIBLE_DEVICES=");

    if (cuda && (g_str_has_prefix(cuda, "GPU-") || g_str_has_prefix(cuda, "MIG-")))
        return line_text(cuda, "");
    for (const char *const *name = is_slurm ? of_slurm : of_others; *name; name++) {
        const char *list = line_after(environment, *name);
        if (list)
            return g_ascii_isdigit(*list) ? line_text(list, "") : NULL;
    }
    return NULL;
}

/* Each of Slurm's steps may have a part of the job's GPUs. Elsewhere the first process has them all. */
static void learn_gpus(const struct node_processes *node, struct node_job *job, pid_t pid)
{
    bool is_slurm = g_str_equal(job->key.scheduler, "slurm");
    g_autofree char *environment =
        is_slurm || job->gpu_names->len == 0 ? file_text("%s/proc/%d/environ", node->root, pid) : NULL;
    g_autofree char *list = gpu_list_in(environment, is_slurm);
    struct job_processes *job_processes = job->probe->job_processes;

    if (!list)
        return;
    for (char *rest = list; rest && job->gpu_names->len < MAX_GPU_NAMES;) {
        const char *name = strsep(&rest, ",");
        if (*name && !g_ptr_array_find_with_equal_func(job->gpu_names, name, g_str_equal, NULL))
            g_ptr_array_add(job->gpu_names, g_strdup(name));
    }
    job->probe->target.gpus = job->gpu_names->len;
    job->probe->target.shares_gpus |= line_after(environment, "SLURM_SHARDS_ON_NODE=") != NULL;
    g_ptr_array_add(job->gpu_names, NULL);
    g_free(job_processes->visible_gpus);
    job_processes->visible_gpus = g_strjoinv(",", (char **)job->gpu_names->pdata);
    g_ptr_array_set_size(job->gpu_names, (int)job->gpu_names->len - 1);
}

static void add_member(const node_jobs_t *jobs, const struct node_process *member)
{
    const struct node_processes *node = jobs->node;
    struct node_job *job = g_hash_table_lookup(jobs->by_key, &member->origin.job);

    /* Anybody can put another's job into their environment. */
    if (!job || (!member->origin.is_confirmed && member->uid > 0 && member->uid != job->uid))
        return;
    const struct process *known = job_processes_find(job->probe->job_processes, member->pid);
    const struct node_process *parent = node_processes_find(node, member->stat.parent);
    bool has_new_program = !known || strcmp(known->stat.command, member->stat.command) != 0;
    /* Only a process that the scheduler started is believed, since the job may change the variables. */
    bool is_first = !is_member(parent) && (member->stat.parent != 1 || job->gpu_names->len == 0);
    if (has_new_program && is_first && !member->stat.is_waiting)
        learn_gpus(node, job, member->pid);
    job_processes_add_member(job->probe->job_processes, member->pid, &member->stat, node->now_ms);
}

static gboolean has_left(G_GNUC_UNUSED void *key, void *job, void *node)
{
    return ((struct node_job *)job)->seen != ((struct node_processes *)node)->updates;
}

/* Returns the node's GPUs, or NULL. It starts and stops the reader as jobs come and go. */
static GArray *read_gpus(node_jobs_t *jobs)
{
    bool has_jobs = g_hash_table_size(jobs->by_key) > 0;
    GArray *devices = NULL;

    if (has_jobs && !jobs->gpus && jobs->node->now_ms >= jobs->gpus_again_ms)
        jobs->gpus = gpu_reader_start(jobs->node->root);
    if (!jobs->gpus)
        return NULL;
    g_clear_error(&jobs->gpu_failure);
    if (has_jobs || gpu_reader_is_waiting(jobs->gpus))
        devices = gpu_reader_read(jobs->gpus, GPU_TIMEOUT_MS, &jobs->gpu_failure);
    jobs->has_gpus |= devices || gpu_reader_is_waiting(jobs->gpus);
    /* A reader that hangs is kept: it may be beyond any signal, and another would only hang beside it. */
    if (!devices && !gpu_reader_is_waiting(jobs->gpus)) {
        g_clear_pointer(&jobs->gpus, gpu_reader_stop);
        int64_t rest_ms = jobs->has_gpus ? MINUTE * 1000 : GPU_REST_MS;
        jobs->gpus_again_ms = jobs->gpu_failure ? jobs->node->now_ms + rest_ms : 0;
    }
    return devices;
}

void node_jobs_sample(node_jobs_t *jobs, size_t max_jobs, job_sample_fn visit, void *data)
{
    const GPtrArray *all = jobs->node->all;
    g_autoptr(GPtrArray) samples = g_ptr_array_new_with_free_func((GDestroyNotify)sample_free);

    for (size_t i = 0; i < all->len; i++)
        if (is_member(all->pdata[i]))
            note_job_of(jobs, all->pdata[i], max_jobs);
    g_hash_table_foreach_remove(jobs->by_key, has_left, (void *)jobs->node);
    for (size_t i = 0; i < all->len; i++)
        if (is_member(all->pdata[i]))
            add_member(jobs, all->pdata[i]);

    /* The GPUs come last, since they can take a while. */
    g_autoptr(GList) present = g_hash_table_get_values(jobs->by_key);
    for (const GList *each = present; each; each = each->next) {
        const struct node_job *job = each->data;
        g_ptr_array_add(samples, probe_sample_for_agent(job->probe, g_hash_table_size(jobs->by_key) - 1));
    }
    g_autoptr(GArray) devices = read_gpus(jobs);
    size_t index = 0;
    for (const GList *each = present; each; each = each->next) {
        const struct node_job *job = each->data;
        struct sample *sample = samples->pdata[index++];
        if (devices)
            gpus_attribute(job->probe->job_processes, devices, sample->gpus);
        else if (jobs->gpu_failure && (jobs->has_gpus || job->gpu_names->len > 0))
            sample->gpu_problem = g_strdup(jobs->gpu_failure->message);
        visit(job->key.scheduler, job->id, job->uid, sample, data);
    }
}
