#include "monitor/accounting.h"

#include "core/hostlist.h"
#include "ops/operation.h"

#include <inttypes.h>
#include <string.h>

#define FIELDS                                                                                               \
    "jobstep,jobname,user,partition,project,status,error,nodelist,cluster,submit,start,elapsed,timelimit,"   \
    "nnodes,ncpus,mem,gpus,cpu,mem_peak"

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
    PEAK
};

static bool operate(store_t *store, const char *name, const params_t *params, const struct feed *feed,
                    table_t *result, GError **error)
{
    const struct request request = { store, { .is_administrator = true }, params, NULL, feed };

    return operation_call(operation_named(name), &request, result, error);
}

static char task_mark_of(const struct search *search)
{
    return search->adapter ? search->adapter->task_mark : '_';
}

/* 12.3, 12[3].server and 12[] become 12_3 and 12, as the store writes them. */
static char *stored_id(const struct search *search)
{
    const char *cursor = search->query.id;
    int64_t number = 0, task;

    scan_count(&cursor, &number);
    char mark = *cursor;
    bool has_mark = mark && (strchr("_[+", mark) || mark == task_mark_of(search));
    if (has_mark && scan_char(&cursor, mark) && scan_count(&cursor, &task))
        return g_strdup_printf("%" PRId64 "%c%" PRId64, number, mark == '+' ? '+' : '_', task);
    return g_strdup_printf("%" PRId64, number);
}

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

static struct job *job_from_row(const struct search *search, const struct value *row)
{
    struct job *job = job_new(search->adapter ? search->adapter->name : "unknown");

    set_id(job, row[ID].text, task_mark_of(search));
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
    job->elapsed_ms = job->node_list || number_of(row[ELAPSED]) > 0 ? number_of(row[ELAPSED]) : UNKNOWN;
    job->limit_ms = number_of(row[LIMIT]);
    job->nodes = number_of(row[NODES]);
    job->cores = number_of(row[CORES]);
    job->mem_bytes = number_of(row[MEMORY]);
    job->gpus = number_of(row[GPUS]);
    job->cpu_ms = number_of(row[CPU]);
    job->mem_used_bytes = number_of(row[PEAK]);
    return job;
}

static bool is_later(const struct value *row, const struct value *other)
{
    int order = value_compare(row[SUBMIT], other[SUBMIT]);

    return order ? order > 0 : value_compare(row[START], other[START]) >= 0;
}

/* Returns the row that was submitted last, whose cluster is the one that is kept. */
static const struct value *keep_last_attempts(const struct search *search, const table_t *rows,
                                              GPtrArray *jobs)
{
    g_autoptr(GHashTable) last = g_hash_table_new(g_str_hash, g_str_equal);
    const struct value *latest = NULL;

    for (size_t i = 0; i < table_rows(rows); i++)
        if (!latest || is_later(table_row(rows, i), latest))
            latest = table_row(rows, i);
    for (size_t i = 0; latest && i < table_rows(rows); i++) {
        const struct value *row = table_row(rows, i), *earlier = g_hash_table_lookup(last, row[ID].text);
        if (value_compare(row[CLUSTER], latest[CLUSTER]) == 0 && (!earlier || is_later(row, earlier)))
            g_hash_table_insert(last, (char *)row[ID].text, (void *)row);
    }
    for (size_t i = 0; i < table_rows(rows); i++) {
        const struct value *row = table_row(rows, i);
        g_autoptr(job_t) job =
            g_hash_table_lookup(last, row[ID].text) == row ? job_from_row(search, row) : NULL;
        if (job && job_has_ended(job))
            job_list_add(jobs, g_steal_pointer(&job), search->query.id);
    }
    return latest;
}

static table_t *ask_store(const struct search *search, store_t *store, const struct remote *server,
                          const char *cluster, GError **error)
{
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) rows = table_new();
    g_autofree char *id = stored_id(search);

    params_set(params, "jobs", id);
    params_set(params, "total", "true");
    params_set(params, "fields", FIELDS);
    if (cluster)
        params_set(params, "cluster", cluster);
    bool is_answered = store ? operate(store, "jobs", params, NULL, rows, error)
                             : server->ask("jobs", params, rows, server->data, error) &&
                                   table_has_shape(rows, 0, PEAK + 1, error);
    return is_answered ? g_steal_pointer(&rows) : NULL;
}

bool accounting_from_store(const struct search *search, store_t *store, const struct remote *server,
                           const char *cluster, GPtrArray *jobs, GError **error)
{
    g_autoptr(table_t) rows = ask_store(search, store, server, cluster, error);
    const struct value *latest = rows ? keep_last_attempts(search, rows, jobs) : NULL;

    for (size_t i = 0; latest && i < jobs->len; i++)
        ((struct job *)jobs->pdata[i])->cluster = text_of(latest[CLUSTER]);
    return rows != NULL;
}

static bool take_record(const struct run *record, void *data)
{
    bool is_probe = record->step && g_strcmp0(record->name, PROBE_STEP_NAME) == 0;

    if (!is_probe)
        batch_add(data, record);
    return true;
}

static void ignore_note(G_GNUC_UNUSED size_t line, G_GNUC_UNUSED const char *message,
                        G_GNUC_UNUSED bool is_loss, G_GNUC_UNUSED void *data)
{
}

static void ignore_complaint(G_GNUC_UNUSED const char *message, G_GNUC_UNUSED void *data)
{
}

static batch_t *hand_over(void *data)
{
    return g_steal_pointer((batch_t **)data);
}

/* The records go through a scratch store, so that they count by the very same rules as in reports. */
bool accounting_from_scheduler(const struct search *search, GPtrArray *jobs, GError **error)
{
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) counts = table_new();
    g_autoptr(zone_t) zone = zone_open("+00:00", error); /* both logs count seconds since 1970 */
    g_autoptr(store_t) store = zone ? store_open_scratch(error) : NULL;

    if (!store)
        return false;
    g_autoptr(batch_t) batch = batch_new("accounting");
    struct read_options options = { zone, .cluster = "default", .gpu_resource = search->query.gpu_resource,
                                    .gpu_count = search->query.gpus_per_job ? GPUS_PER_JOB : GPUS_PER_SLOT };
    batch->starts_log = true;
    params_set(params, "force", "true");
    bool is_read = search->adapter->read_history(search->query.id, &options,
                                                 &(struct sink){ take_record, ignore_note, batch }, error) &&
                   operate(store, "import", params, &(struct feed){ hand_over, ignore_complaint, &batch },
                           counts, error);
    g_autoptr(table_t) rows = is_read ? ask_store(search, store, NULL, NULL, error) : NULL;
    if (rows)
        keep_last_attempts(search, rows, jobs);
    return rows != NULL;
}
