#include "features/report/job_rows.h"

#include "base/hostlist.h"
#include "model/job_id.h"
#include "store/commands.h"

#include <inttypes.h>
#include <signal.h>

/* This is how a shell reports a command that SIGKILL ended. */
#define KILLED (128 + SIGKILL)

#define FIELDS                                                                                               \
    "jobstep,jobname,user,partition,project,status,error,nodelist,cluster,submit,start,elapsed,timelimit,"   \
    "nnodes,ncpus,mem,gpus,cpu,mem_peak,scheduler,jobidraw,end,mem_ceiling"

/* The columns, in the order of FIELDS. */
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
    CEILING,
    CELLS
};

static char *text_of(struct value value)
{
    return g_strdup(text_of_value(value));
}

/* Spells a stored id as the scheduler's users write it. */
static void set_id(struct job *job, const char *text, char task_mark)
{
    struct job_id id;

    job->tasks = UNKNOWN;
    if (!job_id_parse(text, DOT_IS_STEP, &id) || (id.form != ID_ARRAY && id.form != ID_RANGE)) {
        job->id = g_strdup(text);
        return;
    }
    job->id = job_id_text(&id, task_mark);
    job->array_id = g_strdup_printf("%" PRId64, id.job);
    if (id.range)
        job->tasks = ranges_count(id.range);
}

/* Some of Torque's runs are stored as PBS's, so where Torque works those are taken for its own. */
static const char *scheduler_of(const struct value *row, const struct scheduler *local)
{
    if (row[SCHEDULER].kind != VALUE_TEXT)
        return "unknown";
    bool may_be_local = local && local->kind == SCHEDULER_PBS && g_str_equal(row[SCHEDULER].text, "pbs");
    return may_be_local ? local->name : row[SCHEDULER].text;
}

static struct job *job_from_row(const struct scheduler *local, const struct value *row)
{
    struct job *job = job_new(scheduler_of(row, local));

    set_id(job, row[ID].text, local ? local->task_mark : '_');
    job->raw_id = text_of(row[RAW_ID]);
    job->name = text_of(row[NAME]);
    job->user = text_of(row[USER]);
    job->queue = text_of(row[QUEUE]);
    job->project = text_of(row[PROJECT]);
    job->state = row[STATE].kind == VALUE_TEXT ? text_of(row[STATE]) : g_strdup(JOB_ENDED);
    if (job_is(job, "FAILED") && quantity_of_value(row[EXIT_CODE]) > 0)
        job->reason = g_strdup_printf("exit code %" PRId64, row[EXIT_CODE].integer);
    job->node_list = text_of(row[NODE_LIST]);
    job->submit = quantity_of_value(row[SUBMIT]);
    job->start = quantity_of_value(row[START]);
    job->end = quantity_of_value(row[END]);
    bool has_run = job->node_list || quantity_of_value(row[ELAPSED]) > 0;
    job->elapsed_ms = has_run ? quantity_of_value(row[ELAPSED]) : UNKNOWN;
    job->limit_ms = quantity_of_value(row[LIMIT]);
    job->nodes = quantity_of_value(row[NODES]);
    job->cores = quantity_of_value(row[CORES]);
    job->mem_bytes = quantity_of_value(row[MEMORY]);
    job->gpus = quantity_of_value(row[GPUS]);
    job->cpu_ms = quantity_of_value(row[CPU]);
    job->mem_used_bytes = quantity_of_value(row[PEAK]);
    job->mem_ceiling_bytes = quantity_of_value(row[CEILING]);
    job->was_killed = job_is(job, "FAILED") && quantity_of_value(row[EXIT_CODE]) == KILLED;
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
static bool is_likelier(const struct value *row, const struct value *other)
{
    if (is_command(row) != is_command(other))
        return is_command(other);
    return is_later(row, other);
}

static const struct value *find_latest(const table_t *rows)
{
    const struct value *latest = NULL;

    for (size_t i = 0; i < table_rows(rows); i++) {
        const struct value *row = table_row(rows, i);
        if (row[ID].kind == VALUE_TEXT && (!latest || is_likelier(row, latest)))
            latest = row;
    }
    return latest;
}

params_t *job_rows_question(const char *id, const char *clusters)
{
    params_t *params = params_new();

    if (id)
        params_set(params, "jobs", id);
    params_set(params, "total", "true");
    params_set(params, "fields", FIELDS);
    if (clusters)
        params_set(params, "cluster", clusters);
    return params;
}

static guint hash_row(const void *row)
{
    return g_str_hash(((const struct value *)row)[ID].text);
}

static gboolean is_of_same_job(const void *first, const void *second)
{
    const struct value *a = first, *b = second;

    return g_str_equal(a[ID].text, b[ID].text) && value_compare(a[CLUSTER], b[CLUSTER]) == 0;
}

/* Returns each job's last attempt, by any of its rows. With a row for `only`, it takes just its cluster. */
static GHashTable *find_last_attempts(const table_t *rows, const struct value *only)
{
    GHashTable *last_attempts = g_hash_table_new(hash_row, is_of_same_job);

    for (size_t i = 0; i < table_rows(rows); i++) {
        const struct value *row = table_row(rows, i);
        if (row[ID].kind != VALUE_TEXT || (only && value_compare(row[CLUSTER], only[CLUSTER]) != 0))
            continue;
        const struct value *earlier = g_hash_table_lookup(last_attempts, row);
        if (!earlier || is_later(row, earlier))
            g_hash_table_insert(last_attempts, (void *)row, (void *)row);
    }
    return last_attempts;
}

/* An earlier run that ended otherwise was whole in itself, or another job with the same id. */
static void add_earlier_run(struct job *job, const struct value *row)
{
    static const char *const interruptions[] = { "REQUEUED", "PREEMPTED", "NODE_FAIL",
                                                 "TIMEOUT",  "RESIZING",  NULL };

    if (row[STATE].kind != VALUE_TEXT || !g_strv_contains(interruptions, row[STATE].text) ||
        g_strcmp0(job->user, text_of_value(row[USER])) != 0)
        return;
    job->earlier_ms = quantity_plus(job->earlier_ms, quantity_of_value(row[ELAPSED]));
    job->mem_ceiling_bytes = MAX(job->mem_ceiling_bytes, quantity_of_value(row[CEILING]));
    job->was_resized |= g_str_equal(row[STATE].text, "RESIZING");
}

/* The components of two heterogeneous jobs with one id could not be told apart. */
static bool is_whole_job(const struct value *row)
{
    return g_strcmp0(text_of_value(row[STATE]), JOB_COMPLETED) == 0 && !strchr(row[ID].text, '+');
}

static struct job *add_job(GPtrArray *jobs, const struct value *row, const struct job_rows_choice *choice)
{
    struct job *job = job_from_row(choice->local, row);

    job->cluster = choice->names_cluster ? text_of(row[CLUSTER]) : NULL;
    g_ptr_array_add(jobs, job);
    return job;
}

/* Returns a job for each last attempt, in the order of the rows. The caller frees each, and the array. */
static GPtrArray *make_jobs(const table_t *rows, GHashTable *last_attempts,
                            const struct job_rows_choice *choice)
{
    g_autoptr(GHashTable) by_last_row = g_hash_table_new(NULL, NULL);
    GPtrArray *jobs = g_ptr_array_new();

    for (size_t i = 0; i < table_rows(rows); i++) {
        const struct value *row = table_row(rows, i);
        const struct value *last =
            row[ID].kind == VALUE_TEXT ? g_hash_table_lookup(last_attempts, row) : NULL;
        if (last && row != last && choice->wants_earlier_whole && is_whole_job(row))
            add_job(jobs, row, choice);
        struct job *job = g_hash_table_lookup(by_last_row, last);
        if (last && !job) {
            job = add_job(jobs, last, choice);
            g_hash_table_insert(by_last_row, (void *)last, job);
        }
        if (last && row != last)
            add_earlier_run(job, row);
    }
    return jobs;
}

bool job_rows_take(const table_t *rows, const struct job_rows_choice *choice, GPtrArray *jobs, GError **error)
{
    if (!table_has_shape(rows, 0, CELLS, error))
        return false;
    g_autoptr(GHashTable) last_attempts =
        find_last_attempts(rows, choice->wants_all_clusters ? NULL : find_latest(rows));
    g_autoptr(GPtrArray) found = make_jobs(rows, last_attempts, choice);

    for (size_t i = 0; i < found->len; i++) {
        g_autoptr(job_t) job = found->pdata[i];
        if ((job_has_ended(job) || choice->wants_unfinished) && !job_is_outside_range(job, choice->asked_id))
            job_list_add(jobs, g_steal_pointer(&job), choice->asked_id);
    }
    return true;
}
