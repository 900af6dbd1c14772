#include "schedulers/slurm/jobs.h"

#include "base/hostlist.h"
#include "schedulers/answers.h"
#include "schedulers/slurm/formats.h"
#include "schedulers/slurm/holds.h"
#include "schedulers/slurm/squeue.h"
#include "schedulers/slurm/values.h"
#include "schedulers/tool.h"

#include <string.h>

enum cell {
    COMPONENT = SQUEUE_FIRST_FIELD,
    USER,
    REASON,
    DEPENDENCY,
    SUBMIT,
    START,
    ELAPSED,
    LIMIT,
    CORES,
    NODES,
    TRES,
    NODE_LIST,
    PARTITION,
    ACCOUNT,
    PRIORITY,
    ADMIN_COMMENT,
    NAME,
};

static const char *const squeue_fields[] = {
    "HetJobOffset", "UserName",  "Reason",       "Dependency",    "SubmitTime", "StartTime",
    "TimeUsed",     "TimeLimit", "NumCPUs",      "NumNodes",      "tres-alloc", "NodeList",
    "Partition",    "Account",   "PriorityLong", "admin_comment", "Name",       NULL,
};

struct synonym {
    const char *word, *meaning;
};

static const struct synonym states[] = {
    { "CONFIGURING", JOB_PENDING },
    { "REQUEUED", JOB_PENDING },
    { "REQUEUE_HOLD", JOB_PENDING },
    { "REQUEUE_FED", JOB_PENDING },
    { "RESV_DEL_HOLD", JOB_PENDING },
    { "SPECIAL_EXIT", JOB_PENDING },
    { "RESIZING", JOB_RUNNING },
    { "SIGNALING", JOB_RUNNING },
    { "STOPPED", JOB_SUSPENDED },
    { "EXPEDITING", JOB_PENDING },
    { 0 },
};

/* The first row whose word begins the reason holds. */
static const struct synonym reasons[] = {
    { "Priority", "jobs with a higher priority are ahead of it" },
    { "Resources", "it is next, and waits for enough nodes to become free" },
    { "DependencyNeverSatisfied",
      "a job that it depends on did not end as required, so it will never start" },
    { "Dependency", "it depends on another job" },
    { "JobHeldUser", "you hold it; `scontrol release` lets it go" },
    { "JobHeldAdmin", "an administrator holds it" },
    { "BeginTime", "its earliest start time has not come" },
    { "JobArrayTaskLimit", "the array already runs as many tasks at once as it allows" },
    { "ReqNodeNotAvail", "nodes that it needs are down, drained or reserved" },
    { "Reservation", "its reservation has not begun" },
    { "Licenses", "it waits for a licence" },
    { "PartitionDown", "its partition is down" },
    { "Partition", "it asks for more than its partition allows" },
    { "QOS", "a limit of its QOS holds it back" },
    { "Assoc", "a limit on you or your account holds it back" },
    { 0 },
};

static const char *meaning_of(const struct synonym *synonyms, const char *word)
{
    for (; synonyms->word; synonyms++)
        if (g_str_has_prefix(word, synonyms->word))
            return synonyms->meaning;
    return NULL;
}

static char *explain_wait(char *const *cells)
{
    const char *meaning = meaning_of(reasons, cells[REASON]);
    g_autofree char *dependency = text_unless_none(cells[DEPENDENCY]);

    if (meaning && dependency)
        return g_strdup_printf("%s (%s: %s)", meaning, cells[REASON], dependency);
    if (meaning)
        return g_strdup_printf("%s (%s)", meaning, cells[REASON]);
    /* A state such as REQUEUE_HOLD says more than its reason does. */
    return text_unless_none(meaning_of(states, cells[SQUEUE_STATE]) ? cells[SQUEUE_STATE] : cells[REASON]);
}

/* Returns a copy of a key's value in cpu=2,mem=2G,gres/gpu=1 or in Nodes=n1 CPU_IDs=0-3,8, or NULL. */
static char *value_in(const char *pairs, const char *separator, const char *key)
{
    g_auto(GStrv) items = g_strsplit(pairs, separator, -1);

    for (char **item = items; *item; item++)
        if (g_str_has_prefix(*item, key))
            return g_strdup(*item + strlen(key));
    return NULL;
}

static void read_tasks(struct job *job)
{
    const char *mark = strchr(job->id, '_');

    if (!mark)
        return;
    job->array_id = g_strndup(job->id, (size_t)(mark - job->id));
    job->tasks = mark[1] == '[' ? ranges_count(mark + 2) : 1;
}

static void read_wait(char *const *cells, struct job *job)
{
    job->is_held =
        count_or_unknown(cells[PRIORITY]) == 0 && slurm_hold_is_marked(cells[ADMIN_COMMENT], cells[REASON]);
    g_autofree char *refusal = job->is_held ? slurm_hold_reason(cells[ADMIN_COMMENT]) : NULL;
    job->reason = refusal ? g_strconcat(HELD_BY_COREHOUR, refusal, NULL) : explain_wait(cells);
}

static void read_named_resources(const char *list, struct job *job)
{
    g_autoptr(GString) room = g_string_new(NULL);
    struct tres tres;
    struct run run;

    if (!slurm_parse_tres(list, MIB, &tres))
        return;
    run_init(&run);
    slurm_set_resources(&run, &tres, room);
    job->gpu_types = g_strdup(run.gpu_types);
    job->resources = g_strdup(run.resources);
    /* A site may account for types alone, and not for their total. */
    if (run.gpus > 0)
        job->gpus = run.gpus;
}

static struct job *job_from_row(char *const *cells)
{
    struct job *job = job_new(SLURM_NAME);
    g_autofree char *memory = value_in(cells[TRES], ",", "mem=");
    g_autofree char *gpus = value_in(cells[TRES], ",", "gres/gpu=");
    const char *state = meaning_of(states, cells[SQUEUE_STATE]);

    job->id = g_strdup(cells[SQUEUE_ID]);
    read_tasks(job);
    job->name = g_strdup(cells[NAME]);
    job->user = g_strdup(cells[USER]);
    job->queue = text_unless_none(cells[PARTITION]);
    job->project = text_unless_none(cells[ACCOUNT]);
    job->state = g_strdup(state ? state : cells[SQUEUE_STATE]);
    if (job_is(job, JOB_PENDING))
        read_wait(cells, job);
    job->node_list = text_unless_none(cells[NODE_LIST]);
    job->submit = count_or_unknown(cells[SUBMIT]);
    job->start = count_or_unknown(cells[START]);
    job->elapsed_ms = job->node_list ? duration_or_unknown(cells[ELAPSED]) : UNKNOWN;
    job->limit_ms = duration_or_unknown(cells[LIMIT]);
    job->nodes = count_or_unknown(cells[NODES]);
    job->cores = count_or_unknown(cells[CORES]);
    job->mem_bytes = size_or_unknown(memory, MIB);
    job->gpus = count_or_unknown(gpus);
    read_named_resources(cells[TRES], job);
    return job;
}

/*
 * Reads gpu:a100:2(IDX:0-1),shard:4(0/8,4/8), or gpu(IDX:0,3) before Slurm 19.05. It adds the GPUs' types to
 * a set, with "" for none.
 */
static void read_gres(const char *gres, struct allocation *allocation, GHashTable *types)
{
    allocation->gpus = 0;
    while (gres && *gres) {
        size_t length = strcspn(gres, "(,");
        const char *colon = memrchr(gres, ':', length), *count = colon ? colon + 1 : "";
        int64_t gpus = 1;
        if (g_str_has_prefix(gres, "gpu:") && scan_count(&count, &gpus)) {
            const char *type = gres + strlen("gpu:");
            allocation->gpus += gpus;
            g_hash_table_add(types, g_strndup(type, (size_t)MAX(colon - type, 0)));
        } else if (g_str_has_prefix(gres, "gpu(IDX:")) {
            allocation->gpus = UNKNOWN;
        }
        allocation->shares_gpus |= g_str_has_prefix(gres, "shard") || g_str_has_prefix(gres, "mps");
        gres += length;
        if (*gres == '(')
            gres = strchrnul(gres, ')');
        gres += strspn(gres, "),");
    }
    if (allocation->shares_gpus && allocation->gpus == 0)
        allocation->gpus = 1;
}

/* Reads a line of scontrol such as Nodes=n[1-2] CPU_IDs=0-3 Mem=200 GRES=gpu:2(IDX:0-1) */
static void read_allocation(const char *line, GHashTable *allocations, GHashTable *types)
{
    g_autofree char *list = value_in(line, " ", "Nodes="), *cpus = value_in(line, " ", "CPU_IDs=");
    g_autofree char *memory = value_in(line, " ", "Mem="), *gres = value_in(line, " ", "GRES=");
    g_autoptr(GPtrArray) nodes = list && cpus ? hostlist_expand(list) : NULL;

    for (size_t i = 0; nodes && i < nodes->len; i++) {
        struct allocation *allocation = g_hash_table_lookup(allocations, nodes->pdata[i]);
        if (!allocation || is_known(allocation->cores))
            continue;
        int64_t bytes = size_or_unknown(memory, MIB); /* 0 where memory is not allocated */
        allocation->cores = ranges_count(cpus);
        allocation->mem_bytes = bytes > 0 ? bytes : UNKNOWN;
        read_gres(gres, allocation, types);
    }
}

/* CPU_IDs lists hardware threads even at sites whose CPUs are cores. */
static void scale_cores(struct job *job)
{
    int64_t listed = 0;

    for (size_t i = 0; i < job->allocations->len; i++)
        listed += MAX(0, job_allocation(job, i)->cores);
    if (job->cores <= 0 || listed <= job->cores || listed % job->cores != 0)
        return;
    for (size_t i = 0; i < job->allocations->len; i++)
        if (is_known(job_allocation(job, i)->cores))
            job_allocation(job, i)->cores /= listed / job->cores;
}

/* scontrol names a type even where accounting leaves it out, and in the capitals that --gres needs. */
static void take_type(GHashTable *types, struct job *job)
{
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(types, NULL);

    if (names[0] && !names[1] && resource_name_is_valid(names[0], strlen(names[0])))
        set_text(&job->gpu_types, names[0]);
}

static bool add_allocations(struct job *job, char *const *cells, GError **error)
{
    g_autoptr(GPtrArray) nodes = hostlist_expand(cells[NODE_LIST]);
    g_autoptr(GHashTable) allocations = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(tool_result_t) shown = { 0 };
    int64_t gpus = UNKNOWN;

    if (!nodes)
        return fail(error, ERROR_FAILED, "squeue gave a list of nodes that cannot be read: %.80s",
                    cells[NODE_LIST]);
    for (size_t i = 0; i < nodes->len; i++) {
        struct allocation *allocation = job_add_allocation(job, nodes->pdata[i], cells[SQUEUE_RAW_ID]);
        allocation->component = count_or_unknown(cells[COMPONENT]);
        g_hash_table_insert(allocations, allocation->node, allocation);
    }
    /* An array's last task has the array's own raw id, which would show them all. */
    const char *id = job->array_id ? job->id : cells[SQUEUE_RAW_ID];
    if (!tool_run((const char *[]){ "scontrol", "--details", "show", "job", id, NULL }, &shown, NULL))
        return true; /* the nodes can be measured without it */
    /* The name, which comes first, can look like any later line. */
    g_autofree char *named = g_strconcat("JobName=", job->name, NULL);
    const char *rest = strstr(shown.out->str, named);
    g_auto(GStrv) lines = g_strsplit(rest ? rest + strlen(named) : shown.out->str, "\n", -1);
    for (char **line = lines; *line && !g_str_has_prefix(*line, "   MinCPUsNode="); line++) {
        if (g_str_has_prefix(*line, "     Nodes="))
            read_allocation(*line, allocations, types);
        if (g_str_has_prefix(*line, "   Priority=") && !job->qos) {
            g_autofree char *qos = value_in(*line, " ", "QOS=");
            job->qos = qos ? text_unless_none(qos) : NULL;
        }
    }
    take_type(types, job);
    scale_cores(job);
    for (size_t i = 0; i < job->allocations->len; i++)
        gpus = quantity_plus(gpus, job_allocation(job, i)->gpus);
    job->gpus = MAX(job->gpus, gpus); /* many sites do not account for GPUs */
    return true;
}

struct description {
    const struct query *query;
    GPtrArray *jobs;
};

static bool take_row(char **cells, void *data, GError **error)
{
    const struct description *description = data;
    const struct query *query = description->query;

    /* Asked for one component, squeue lists them all. */
    if (query->id && strchr(query->id, '+') && !g_str_equal(query->id, cells[SQUEUE_ID]))
        return true;
    g_autoptr(job_t) job = job_from_row(cells);
    bool is_one_of_many = !query->id || g_strcmp0(query->id, job->array_id) == 0;
    bool holds_nodes = job_is(job, JOB_RUNNING) || job_is(job, JOB_SUSPENDED);
    if (holds_nodes && !is_one_of_many && !add_allocations(job, cells, error))
        return false;
    job_list_add(description->jobs, g_steal_pointer(&job), query->id);
    return true;
}

bool slurm_describe(const struct query *query, GPtrArray *jobs, GError **error)
{
    g_autofree char *filter =
        g_strconcat(query->id ? "--jobs=" : "--user=", query->id ? query->id : query->user, NULL);
    const struct squeue_question question = {
        .fields = squeue_fields,
        .filter = filter,
        .wants_ended = query->id != NULL,
        .take = take_row,
        .data = &(struct description){ .query = query, .jobs = jobs },
    };

    return slurm_squeue(&question, error);
}

/* Returns the clusters that the user has sent squeue and scontrol to, or NULL. sacct and sstat ignore this.
 */
static const char *chosen_clusters(void)
{
    return g_getenv("SLURM_CLUSTERS");
}

/* sstat knows the running steps, and sacct the CPU time of those that have ended. */
void slurm_add_usage(struct job *job)
{
    g_auto(tool_result_t) running = { 0 }, ended = { 0 };
    int64_t cpu_ms = UNKNOWN;

    /* sstat can reach no other cluster, and would tell of this one's job of the same id. */
    if (job->allocations->len == 0 || is_known(job_allocation(job, 0)->component) || chosen_clusters())
        return;
    const char *id = job_allocation(job, 0)->job_id;
    const char *sstat[] = { "sstat", "-anP", "-o", "TRESUsageInTot", "-j", id, NULL };
    if (!tool_run(sstat, &running, NULL) || running.status != 0 || running.err->len > 0)
        return;
    g_auto(GStrv) steps = g_strsplit(running.out->str, "\n", -1);
    for (char **step = steps; *step; step++) {
        g_autofree char *cpu = value_in(*step, ",", "cpu="), *memory = value_in(*step, ",", "mem=");
        cpu_ms = quantity_plus(cpu_ms, duration_or_unknown(cpu));
        /* Slurm 22.05 with cgroup v1 misses the memory of the tasks on all nodes but the first. */
        if (job->nodes == 1)
            job->mem_used_bytes = quantity_plus(job->mem_used_bytes, size_or_unknown(memory, 1));
    }
    const char *sacct[] = { "sacct", "-nP", "-o", "TotalCPU", "-j", job->id, NULL };
    if (!is_known(cpu_ms) || !tool_run(sacct, &ended, NULL))
        return;
    /* The first line is the job's own. */
    g_strdelimit(ended.out->str, "\n", '\0');
    int64_t ended_ms = duration_or_unknown(ended.out->str);
    job->cpu_ms = is_known(ended_ms) ? cpu_ms + ended_ms : UNKNOWN;
}

bool slurm_read_job_records(const char *id, const struct read_options *options, const struct sink *sink,
                            GError **error)
{
    static const char fields[] =
        "--format=JobID,JobIDRaw,User,Account,Partition,State,ExitCode,Submit,Start,End,"
        "ElapsedRaw,Timelimit,NNodes,NCPUS,ReqMem,AllocTRES,TotalCPU,MaxRSS,TRESUsageInTot,"
        "NTasks,QOS,TRESUsageInMax,NodeList,JobName";
    const char *argv[] = { "sacct",
                           "--parsable2",
                           "--noconvert",
                           "--delimiter=\x1f",
                           "--duplicates", /* a requeued job's earlier attempts count towards its needs */
                           fields,
                           "--jobs",
                           id,
                           chosen_clusters() ? "--clusters" : NULL,
                           chosen_clusters(),
                           NULL };
    g_auto(tool_result_t) result = { 0 };

    if (!tool_run(argv, &result, error))
        return false;
    if (strstr(result.err->str, "storage is disabled") || strstr(result.err->str, "Bad job"))
        return true;
    if (!tool_succeeded(&result, error))
        return false;
    g_autoptr(input_t) input = input_from_memory(result.out->str, result.out->len, error);
    return input && format_read_as(&sacct_format, input, options, sink, error);
}
