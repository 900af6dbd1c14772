#include "features/report/job_rows.h"

#include "base/hostlist.h"
#include "store/commands.h"

#include <inttypes.h>
#include <string.h>

#define FIELDS                                                                                               \
    "jobstep,jobname,user,partition,project,status,error,nodelist,cluster,submit,start,elapsed,timelimit,"   \
    "nnodes,ncpus,mem,gpus,cpu,mem_peak,scheduler,jobidraw,end,gpu_eff"

enum cell {
    ID,
    NAME,
    USER,
    QUEUE,
    PROJECT,
    STATE,
    EXIT_CODE,
    NODE_LIST,
    CLUSTER,
    SUBMIT,
    START,
    ELAPSED,
    LIMIT,
    NODES,
    CORES,
    MEMORY,
    GPUS,
    CPU,
    PEAK,
    SCHEDULER,
    RAW_ID,
    END,
    GPU_EFF,
    CELLS
};

static char *text_of(struct value value)
{
    return value.kind == VALUE_TEXT ? g_strdup(value.text) : NULL;
}

static int64_t number_of(struct value value)
{
    return value.kind == VALUE_INTEGER ? value.integer : UNKNOWN;
}

static void set_id(struct job *job, const char *id, char task_mark)
{
    const char *task = strchr(id, '_');

    job->array_id = task ? g_strndup(id, task - id) : NULL;
    job->id =
        task ? g_strdup_printf("%s%c%s%s", job->array_id, task_mark, task + 1, task_mark == '[' ? "]" : "")
             : g_strdup(id);
    job->tasks = task && task[1] == '[' ? ranges_count(task + 2) : UNKNOWN;
}

/* Torque's runs that were read before corehour told them from PBS's pass for those. */
static const char *scheduler_of(const struct value *row, const struct adapter *local)
{
    const char *stored = row[SCHEDULER].kind == VALUE_TEXT ? row[SCHEDULER].text : NULL;

    if (local == &torque_adapter && g_strcmp0(stored, pbs_adapter.name) == 0)
        return local->name;
    return stored ? stored : "unknown";
}

static struct job *job_from_row(const struct adapter *local, const struct value *row)
{
    struct job *job = job_new(scheduler_of(row, local));

    set_id(job, row[ID].text, local ? local->task_mark : '_');
    job->raw_id = text_of(row[RAW_ID]);
    job->name = text_of(row[NAME]);
    job->user = text_of(row[USER]);
    job->queue = text_of(row[QUEUE]);
    job->project = text_of(row[PROJECT]);
    job->state = row[STATE].kind == VALUE_TEXT ? text_of(row[STATE]) : g_strdup(JOB_ENDED);
    if (job_is(job, "FAILED") && number_of(row[EXIT_CODE]) > 0)
        job->reason = g_strdup_printf("exit code %" PRId64, row[EXIT_CODE].integer);
    job->node_list = text_of(row[NODE_LIST]);
    job->submit = number_of(row[SUBMIT]);
    job->start = number_of(row[START]);
    job->end = number_of(row[END]);
    job->elapsed_ms = job->node_list || number_of(row[ELAPSED]) > 0 ? number_of(row[ELAPSED]) : UNKNOWN;
    job->limit_ms = number_of(row[LIMIT]);
    job->nodes = number_of(row[NODES]);
    job->cores = number_of(row[CORES]);
    job->mem_bytes = number_of(row[MEMORY]);
    job->gpus = number_of(row[GPUS]);
    job->cpu_ms = number_of(row[CPU]);
    job->mem_used_bytes = number_of(row[PEAK]);
    job->left_gpus_idle = row[GPU_EFF].kind == VALUE_REAL && row[GPU_EFF].real == 0;
    return job;
}

static bool is_later(const struct value *row, const struct value *other)
{
    int order = value_compare(row[SUBMIT], other[SUBMIT]);

    return order ? order > 0 : value_compare(row[START], other[START]) >= 0;
}

static bool is_command(const struct value *row)
{
    return row[SCHEDULER].kind == VALUE_UNKNOWN &&
           value_compare(row[CLUSTER], value_text(COMMANDS_CLUSTER)) == 0;
}

/* `corehour run` has numbers of its own, and a scheduler's job is more likely to be meant. */
static const struct value *find_latest(const table_t *rows)
{
    const struct value *latest = NULL;

    for (size_t i = 0; i < table_rows(rows); i++) {
        const struct value *row = table_row(rows, i);
        if (row[ID].kind == VALUE_TEXT &&
            (!latest || (is_command(row) == is_command(latest) ? is_later(row, latest) : is_command(latest))))
            latest = row;
    }
    return latest;
}

params_t *job_rows_question(const char *id, const char *clusters)
{
    params_t *params = params_new();

    params_set(params, "jobs", id);
    params_set(params, "total", "true");
    params_set(params, "fields", FIELDS);
    if (clusters)
        params_set(params, "cluster", clusters);
    return params;
}

bool job_rows_take(const table_t *rows, const struct job_rows_choice *choice, GPtrArray *jobs, GError **error)
{
    g_autoptr(GHashTable) last = g_hash_table_new(g_str_hash, g_str_equal);

    if (!table_has_shape(rows, 0, CELLS, error))
        return false;
    const struct value *latest = find_latest(rows);
    for (size_t i = 0; latest && i < table_rows(rows); i++) {
        const struct value *row = table_row(rows, i);
        if (row[ID].kind != VALUE_TEXT || value_compare(row[CLUSTER], latest[CLUSTER]) != 0)
            continue;
        const struct value *earlier = g_hash_table_lookup(last, row[ID].text);
        if (!earlier || is_later(row, earlier))
            g_hash_table_insert(last, (char *)row[ID].text, (void *)row);
    }
    for (size_t i = 0; i < table_rows(rows); i++) {
        const struct value *row = table_row(rows, i);
        if (row[ID].kind != VALUE_TEXT || g_hash_table_lookup(last, row[ID].text) != row)
            continue;
        g_autoptr(job_t) job = job_from_row(choice->local, row);
        job->cluster = choice->names_cluster ? text_of(row[CLUSTER]) : NULL;
        if (job_has_ended(job) || (choice->wants_running && !job_is(job, JOB_PENDING)))
            job_list_add(jobs, g_steal_pointer(&job), choice->asked_id);
    }
    return true;
}
