/* A job as its scheduler describes it at one moment. Recordings store these fields under these names. */
#pragma once

#include "model/gpu_need.h"
#include "model/shape.h"

/* What a job holds on one node. A heterogeneous job has one for each component there. */
struct allocation {
    char *node;
    char *job_id;      /* what the node itself calls the job */
    int64_t component; /* of a heterogeneous job */
    int64_t cores, mem_bytes, gpus;
    int64_t session;  /* of the job's processes, where the scheduler tells */
    bool shares_gpus; /* it was given shards or MPS shares, not whole GPUs */
};

/* Every scheduler's states are mapped to these. Any other state is a way of having ended. */
#define JOB_PENDING "PENDING"
#define JOB_RUNNING "RUNNING"
#define JOB_SUSPENDED "SUSPENDED"
#define JOB_COMPLETED "COMPLETED"
#define JOB_ENDED "ENDED" /* and the scheduler does not say how */

/* Begins the reason of a job that waits because the bank refuses it. The bank's sentence follows. */
#define HELD_BY_COREHOUR "corehour holds it: "

struct job {
    char *scheduler;
    char *id;       /* as users write it: 12, 12_3, 12[3].server */
    char *array_id; /* of the array that it is a task of */
    char *name, *user, *queue, *project;
    char *qos;
    char *gpu_types, *resources; /* as a run has them, but a single type may have the scheduler's capitals */
    char *gpu_resource,
        *gpu_type_resource; /* what scripts call a GPU and its type, if the site's config says */
    char *state;
    char *reason; /* why it waits, or how it ended */
    char *node_list;
    char *raw_id;          /* Slurm's, of a job that was found in accounting records */
    char *cluster;         /* only of a job that was found in a store */
    int64_t tasks;         /* how many waiting array tasks this stands for; unknown means one */
    int64_t submit, start; /* instants; the start of a waiting job is the scheduler's estimate */
    int64_t end;           /* only from accounting records */
    int64_t as_of_ms;      /* when elapsed_ms was true */
    int64_t elapsed_ms, limit_ms;
    int64_t nodes, cores, mem_bytes, gpus;
    int64_t cpu_ms, mem_used_bytes; /* the scheduler's own figures for the whole job */
    int64_t usage_lag_ms;      /* how long before elapsed_ms those were measured, where the scheduler polls */
    bool is_held;              /* it has a hold that may be corehour's; recordings lack this */
    bool left_gpus_idle;       /* agents never found them busy */
    struct gpu_need gpu_need;  /* only of a job that was found in accounting records */
    int64_t mem_ceiling_bytes; /* the most that its steps can have held together, where records tell */
    int64_t earlier_ms;        /* the run time of its attempts that were interrupted */
    bool was_resized;          /* its figures are then only of its last part */
    bool was_killed;           /* it failed by SIGKILL, as it may when memory runs out */
    GPtrArray *allocations;    /* struct allocation */
};

extern const struct shape job_shape;

/* Returns a job of which only the scheduler is known, as of now. Free it with job_free(). */
struct job *job_new(const char *scheduler);
void job_free(struct job *job);
typedef struct job job_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job_t, job_free)

/* Returns an empty array that owns its jobs. The caller frees it. */
GPtrArray *job_list_new(void);

/*
 * Adds the job to the list, which takes it over. Unless `asked_id` names one of them, the components 12+0 and
 * 12+1 become a single job 12.
 */
void job_list_add(GPtrArray *jobs, struct job *job, const char *asked_id);

/* Returns the job at this index of an array of struct job. */
static inline const struct job *job_at(const GPtrArray *jobs, size_t index)
{
    return jobs->pdata[index];
}

/* A request may name this many ids, each of which is looked up by itself. */
#define MAX_JOB_IDS 1000
#define TOO_MANY_JOB_IDS                                                                                     \
    "name at most " G_STRINGIFY(MAX_JOB_IDS) " ids; an array or a workflow may have any number of jobs"

/* Returns an empty set for job_list_take_new(). The caller frees it. */
GHashTable *job_set_new(void);

/* Moves to `all` the jobs of a list that are not in the set yet, and adds them to that. It frees the others.
 */
void job_list_take_new(GPtrArray *all, GPtrArray *jobs, GHashTable *seen);

/* Compares two jobs by id and then cluster, as g_ptr_array_sort() gives them. */
int job_compare_ids(const void *first, const void *second);

/* Returns true if there are any jobs, and all are tasks of one array. */
bool jobs_are_one_array(const GPtrArray *jobs);

/* Returns true unless every job is known to have no GPU. */
bool jobs_may_have_gpus(const GPtrArray *jobs);

/* Adds an allocation whose figures are unknown, and returns it. It stays the job's. */
struct allocation *job_add_allocation(struct job *job, const char *node, const char *job_id);

/* Returns the job's allocation on that node, which is added if there is none. */
struct allocation *job_allocation_on(struct job *job, const char *node);

/* Returns the allocation at this index. */
static inline struct allocation *job_allocation(const struct job *job, size_t index)
{
    return job->allocations->pdata[index];
}

/* Sets `node_list` and `nodes` from the allocations, if there are any. */
void job_list_nodes(struct job *job);

/* Returns true if the job is in this state. */
static inline bool job_is(const struct job *job, const char *state)
{
    return g_strcmp0(job->state, state) == 0;
}

/* Returns the run time that cpu_ms covers, or UNKNOWN. */
static inline int64_t job_measured_ms(const struct job *job)
{
    return is_known(job->elapsed_ms) ? job->elapsed_ms - MAX(job->usage_lag_ms, 0) : UNKNOWN;
}

/* Returns true if the job has had any run time. */
static inline bool job_has_run(const struct job *job)
{
    return job->elapsed_ms > 0;
}

/* These return the job's mean for each of its nodes, or UNKNOWN. */
static inline int64_t job_mem_on_node(const struct job *job)
{
    return job->mem_bytes > 0 && job->nodes > 0 ? job->mem_bytes / job->nodes : UNKNOWN;
}

static inline int64_t job_cores_on_node(const struct job *job)
{
    return job->cores > 0 && job->nodes > 0 ? job->cores / job->nodes : UNKNOWN;
}

/* Returns the job's number in its array, or UNKNOWN unless it is one task. */
int64_t job_task(const struct job *job);

/* Returns true if the id, which may be NULL, is a range of tasks that leaves this task out. */
bool job_is_outside_range(const struct job *job, const char *asked_id);

/* Returns the type that all of the job's GPUs have, or NULL if they have none or several. */
const char *job_gpu_type(const struct job *job);

/* Returns the most GPUs that the job has on a node. Where its allocations do not say, it is spread evenly. */
int64_t job_gpus_on_node(const struct job *job);

/* Returns true unless the job is pending, running or suspended. */
bool job_has_ended(const struct job *job);

/* Returns true if both are the same attempt on the same nodes, so that samples of one fit the other. */
bool job_same_placement(const struct job *a, const struct job *b);
