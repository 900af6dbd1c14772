#include "watch/job_tables.h"

#include "api/operation.h"
#include "base/text.h"
#include "features/report/group_rows.h"
#include "render/fields.h"

#include <math.h>

#define CELL_BYTES 32

const char *const job_table_names[JOB_TABLES + 1] = { "nodes",   "gpus",     "processes", "advice",
                                                      "history", "requests", NULL };

enum node_field {
    NODE,
    CORES,
    CORES_USED,
    MEM_LIMIT,
    MEM_USED,
    MEM_CACHE,
    GPUS,
    GPU_UTIL,
    GPU_MEM,
    SOURCE,
    CORES_AVG,
    PHYSICAL_CORES,
    CPU_TIME,
    MEM_PEAK,
    MEM_MAPPED,
    READ_RATE,
    WRITE_RATE,
    PROCESSES,
    CPU_EFF,
    MEM_EFF,
    TIME_EFF,
    JOB,
    NAME,
    STATE,
    ELAPSED,
    TIME_LIMIT,
    REASON,
    TIME,
    ROUTE,
    PROBLEM,
    NODE_FIELDS,
};

static const struct column node_columns[NODE_FIELDS + 1] = {
    [NODE] = { "node", COLUMN_TEXT, "the node; all of them, in a row that is the whole job's" },
    [CORES] = { "cores", COLUMN_COUNT, "cores that the job was given, as the scheduler counts them" },
    [CORES_USED] = { "cores_used", COLUMN_REAL,
                     "cores that it keeps busy; of an ended job or a recording, the average" },
    [MEM_LIMIT] = { "mem_limit_bytes", COLUMN_BYTES, "memory that it was given" },
    [MEM_USED] = { "mem_used_bytes", COLUMN_BYTES,
                   "memory that it needs, without page cache; there, the peak" },
    [MEM_CACHE] = { "mem_cache_bytes", COLUMN_BYTES, "page cache that is charged to it" },
    [GPUS] = { "gpus", COLUMN_COUNT, "GPUs that it was given" },
    [GPU_UTIL] = { "gpu_util", COLUMN_PERCENT, "how much of the time its GPUs are busy, from 0 to 100" },
    [GPU_MEM] = { "gpu_mem_bytes", COLUMN_BYTES, "memory that it holds on them" },
    [SOURCE] = { "source", COLUMN_TEXT,
                 "cgroup2, cgroup1, proc, a mixture such as cgroup2+proc, or scheduler" },
    [CORES_AVG] = { "cores_avg", COLUMN_REAL, "cores that it has kept busy since its start" },
    [PHYSICAL_CORES] = { "physical_cores", COLUMN_COUNT, "the cores behind its hardware threads" },
    [CPU_TIME] = { "cpu_seconds", COLUMN_DURATION, "CPU time so far; a lower bound" },
    [MEM_PEAK] = { "mem_peak_bytes", COLUMN_BYTES, "the most memory that it was seen to need" },
    [MEM_MAPPED] = { "mem_mapped_bytes", COLUMN_BYTES,
                     "mapped files, which count as cache though it may need them" },
    [READ_RATE] = { "read_bytes_per_second", COLUMN_BYTES, "through read calls, on files and pipes alike" },
    [WRITE_RATE] = { "write_bytes_per_second", COLUMN_BYTES, "through write calls" },
    [PROCESSES] = { "processes", COLUMN_COUNT, "how many it has" },
    [CPU_EFF] = { "cpu_eff", COLUMN_RATIO, "cores_avg over cores" },
    [MEM_EFF] = { "mem_eff", COLUMN_RATIO, "mem_peak_bytes over mem_limit_bytes" },
    [TIME_EFF] = { "time_eff", COLUMN_RATIO, "elapsed over time_limit" },
    [JOB] = { "job", COLUMN_TEXT, "the job's id" },
    [NAME] = { "name", COLUMN_TEXT, "its name" },
    [STATE] = { "state", COLUMN_TEXT, "PENDING, RUNNING, SUSPENDED, or how it ended" },
    [ELAPSED] = { "elapsed", COLUMN_DURATION, "how long it has run" },
    [TIME_LIMIT] = { "time_limit", COLUMN_DURATION, "how long it may run" },
    [REASON] = { "reason", COLUMN_TEXT, "why it waits, or more on how it ended" },
    [TIME] = { "time", COLUMN_TIME, "when the figures were taken" },
    [ROUTE] = { "route", COLUMN_TEXT, "how the node was reached: step, ssh, local or agent" },
    [PROBLEM] = { "problem", COLUMN_TEXT, "why the node, or its GPUs, gave no figures" },
};

static const struct column gpu_columns[] = {
    { "node", COLUMN_TEXT, "the node" },
    { "uuid", COLUMN_TEXT, "the GPU or MIG instance; none if it cannot be told from the node's others" },
    { "name", COLUMN_TEXT, "its model" },
    { "gpu_util", COLUMN_PERCENT, "how much of the time it is busy, from 0 to 100" },
    { "gpu_mem_bytes", COLUMN_BYTES, "memory in use" },
    { "gpu_mem_total_bytes", COLUMN_BYTES, "memory in all" },
    { "watts", COLUMN_THOUSANDTHS, "the power that it draws" },
    { "processes", COLUMN_COUNT, "the job's processes on it" },
    { "use", COLUMN_TEXT, "unused, or shared if others use it too and only the job's part is shown" },
    { 0 },
};

static const struct column process_columns[] = {
    { "node", COLUMN_TEXT, "the node" },
    { "pid", COLUMN_NUMBER, "the process, one of the node's five busiest" },
    { "command", COLUMN_TEXT, "its name" },
    { "cores_used", COLUMN_REAL, "cores that it keeps busy" },
    { "mem_used_bytes", COLUMN_BYTES, "its resident memory, without files but with what it shares" },
    { "threads", COLUMN_COUNT, "how many it has" },
    { 0 },
};

/* After the first two, these are in the order of enum metric. */
static const struct column timeline_columns[] = {
    { "node", COLUMN_TEXT, "the node" },
    { "time", COLUMN_TIME, "the time; a long history has fewer rows than samples" },
    { "cores_used", COLUMN_REAL, "cores that the job kept busy, on average" },
    { "mem_used_bytes", COLUMN_BYTES, "the most memory that it needed" },
    { "read_bytes_per_second", COLUMN_BYTES, "through read calls" },
    { "write_bytes_per_second", COLUMN_BYTES, "through write calls" },
    { "gpu_util", COLUMN_PERCENT, "how much of the time its GPUs were busy, from 0 to 100" },
    { "gpu_mem_bytes", COLUMN_BYTES, "the most memory that it held on them" },
    { 0 },
};

static void fill_job_fields(struct value *row, const struct job *job, int64_t elapsed_ms, int64_t time_ms)
{
    row[JOB] = value_text(job->id);
    row[NAME] = value_text(job->name);
    row[STATE] = value_text(job->state);
    row[ELAPSED] = value_quantity(elapsed_ms);
    row[TIME_LIMIT] = value_quantity(job->limit_ms);
    row[TIME_EFF] = value_ratio(elapsed_ms, job->limit_ms);
    row[REASON] = value_text(job->reason);
    row[TIME] = value_quantity(floor_divide(time_ms, 1000));
}

static void fill_from_scheduler(struct value *row, const struct job *job)
{
    row[CORES_USED] = row[CORES_AVG] = value_ratio(job->cpu_ms, job_measured_ms(job));
    row[MEM_USED] = row[MEM_PEAK] = value_quantity(job->mem_used_bytes);
    row[CPU_TIME] = value_quantity(job->cpu_ms);
    row[CPU_EFF] = value_ratio(job->cpu_ms, quantity_times(job_measured_ms(job), job->cores));
    row[MEM_EFF] = value_ratio(job->mem_used_bytes, job->mem_bytes);
}

static void add_job_row(table_t *table, const struct job *job)
{
    struct value row[NODE_FIELDS] = {
        [NODE] = value_text(job->node_list),          [CORES] = value_quantity(job->cores),
        [MEM_LIMIT] = value_quantity(job->mem_bytes), [GPUS] = value_quantity(job->gpus),
        [SOURCE] = value_text("scheduler"),
    };

    fill_job_fields(row, job, job->elapsed_ms, job->as_of_ms);
    fill_from_scheduler(row, job);
    table_add_row(table, row);
}

static void add_node_row(table_t *table, const job_view_t *view, const struct node_view *node)
{
    const struct sample *sample = node->sample;
    int64_t given_gpus = node->allocation->gpus;
    struct value row[NODE_FIELDS] = {
        [NODE] = value_text(node->name),
        [CORES] = value_quantity(node->allocation->cores),
        [CORES_USED] = value_ratio(sample->millicores, MILLI),
        [MEM_LIMIT] = value_quantity(node->mem_limit_bytes),
        [MEM_USED] = value_quantity(sample->mem_bytes),
        [MEM_CACHE] = value_quantity(sample->cache_bytes),
        [GPUS] = value_quantity(!is_known(given_gpus) && sample->gpus->len ? sample->gpus->len : given_gpus),
        [GPU_UTIL] = value_ratio(sample_gpu_permille(sample), 10),
        [GPU_MEM] = value_quantity(sample_gpu_mem_bytes(sample)),
        [SOURCE] = value_text(sample->source ? sample->source : "scheduler"),
        [CORES_AVG] = value_ratio(node->mean_millicores, MILLI),
        [PHYSICAL_CORES] = value_quantity(node->physical_cores),
        [CPU_TIME] = value_quantity(sample->cpu_ms),
        [MEM_PEAK] = value_quantity(node->timeline->mem_peak_bytes),
        [MEM_MAPPED] = value_quantity(sample->mapped_bytes),
        [READ_RATE] = value_quantity(sample->read_rate),
        [WRITE_RATE] = value_quantity(sample->write_rate),
        [PROCESSES] = value_quantity(sample->processes),
        [CPU_EFF] = value_ratio(node->mean_millicores, quantity_times(node->allocation->cores, MILLI)),
        [MEM_EFF] = value_ratio(node->timeline->mem_peak_bytes, node->mem_limit_bytes),
        [ROUTE] = value_text(sample->route),
        [PROBLEM] = value_text(sample->problem ? sample->problem : sample->gpu_problem),
    };

    fill_job_fields(row, view->job, view->elapsed_ms, view->time_ms);
    /* The scheduler's figures are of the whole job, so they fit a node only if it is the only one. */
    if (!sample->source && view->nodes->len == 1)
        fill_from_scheduler(row, view->job);
    table_add_row(table, row);
}

static void fill_nodes(table_t *table, const job_view_t *view)
{
    for (size_t i = 0; view->jobs && i < view->jobs->len; i++)
        add_job_row(table, view->jobs->pdata[i]);
    for (size_t i = 0; i < view->nodes->len; i++)
        add_node_row(table, view, job_view_node(view, i));
    if (!view->jobs && view->nodes->len == 0)
        add_job_row(table, view->job);
}

static const char *use_of(const struct gpu_sample *gpu)
{
    /* The driver may list no process of a GPU that is busy, as it does in some containers. */
    if (gpu->processes == 0 && gpu->util_permille <= 0)
        return "unused";
    return gpu->shared ? "shared" : NULL;
}

static void fill_gpus(table_t *table, const job_view_t *view)
{
    for (size_t n = 0; n < view->nodes->len; n++) {
        const struct node_view *node = job_view_node(view, n);
        for (size_t i = 0; i < node->sample->gpus->len; i++) {
            const struct gpu_sample *gpu = node->sample->gpus->pdata[i];
            ADD_ROW(table, value_text(node->name), value_text(gpu->uuid), value_text(gpu->name),
                    value_ratio(gpu->util_permille, 10), value_quantity(gpu->mem_bytes),
                    value_quantity(gpu->mem_total_bytes), value_quantity(gpu->milliwatts),
                    value_quantity(gpu->processes), value_text(use_of(gpu)));
        }
    }
}

struct process_on_node {
    const char *node;
    const struct process_sample *process;
};

static int by_load(const void *left, const void *right)
{
    const struct process_sample *a = ((const struct process_on_node *)left)->process;
    const struct process_sample *b = ((const struct process_on_node *)right)->process;

    if (a->millicores != b->millicores)
        return compare_integers(b->millicores, a->millicores);
    return compare_integers(b->mem_bytes, a->mem_bytes);
}

static void fill_processes(table_t *table, const job_view_t *view)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct process_on_node));

    for (size_t n = 0; n < view->nodes->len; n++) {
        const struct node_view *node = job_view_node(view, n);
        for (size_t i = 0; i < node->sample->busiest->len; i++) {
            struct process_on_node item = { .node = node->name, .process = node->sample->busiest->pdata[i] };
            g_array_append_val(all, item);
        }
    }
    g_array_sort(all, by_load);
    for (size_t i = 0; i < all->len; i++) {
        struct process_on_node item = g_array_index(all, struct process_on_node, i);
        ADD_ROW(table, value_text(item.node), value_quantity(item.process->pid),
                value_text(item.process->command), value_ratio(item.process->millicores, MILLI),
                value_quantity(item.process->mem_bytes), value_quantity(item.process->threads));
    }
}

static void fill_advice(table_t *table, const job_view_t *view)
{
    if (view->groups)
        add_group_advice_rows(table, view->groups);
    else if (view->job)
        add_advice_rows(table, view->advice, view->job->id);
}

static void fill_requests(table_t *table, const job_view_t *view)
{
    if (view->groups)
        add_request_rows(table, view->groups);
}

static void fill_timeline(table_t *table, const job_view_t *view)
{
    for (size_t n = 0; n < view->nodes->len; n++) {
        const struct node_view *node = job_view_node(view, n);
        for (size_t i = 0; i < node->timeline->points->len; i++) {
            struct value row[2 + METRICS] = {
                value_text(node->name),
                value_quantity(g_array_index(view->timeline->times_ms, int64_t, i) / 1000)
            };
            for (enum metric metric = 0; metric < METRICS; metric++) {
                double value = g_array_index(node->timeline->points, struct point, i).values[metric];
                if (!isnan(value))
                    row[2 + metric] = timeline_columns[2 + metric].type == COLUMN_BYTES
                                          ? value_quantity(llround(value))
                                          : value_real(round(value * MILLI) / MILLI);
            }
            table_add_row(table, row);
        }
    }
}

static const struct {
    const struct column *columns;
    void (*fill)(table_t *table, const job_view_t *view);
} tables[JOB_TABLES] = {
    [JOB_TABLE_NODES] = { node_columns, fill_nodes },
    [JOB_TABLE_GPUS] = { gpu_columns, fill_gpus },
    [JOB_TABLE_PROCESSES] = { process_columns, fill_processes },
    [JOB_TABLE_ADVICE] = { advice_columns, fill_advice },
    [JOB_TABLE_TIMELINE] = { timeline_columns, fill_timeline },
    [JOB_TABLE_REQUESTS] = { request_columns, fill_requests },
};

const struct column *job_table_columns(enum job_table kind)
{
    return tables[kind].columns;
}

static table_t *whole_table(const job_view_t *view, enum job_table kind)
{
    table_t *table = table_new();

    table_add_columns(table, tables[kind].columns);
    if (view)
        tables[kind].fill(table, view);
    return table;
}

/*
 * Rounds cores to two decimals and times to the second, since samples are no finer. The result may point into
 * `text`.
 */
static struct value for_people(struct value value, enum column_type type, char text[CELL_BYTES])
{
    if (value.kind == VALUE_UNKNOWN)
        return value;
    if (type == COLUMN_REAL)
        return value_text(g_ascii_formatd(text, CELL_BYTES, "%.2f", value.real));
    if (type == COLUMN_PERCENT)
        return value_real(value.real / 100);
    return type == COLUMN_DURATION ? value_quantity(value.integer / 1000 * 1000) : value;
}

bool job_table_for_programs(table_t *table, const job_view_t *view, enum job_table kind, const char *fields,
                            GError **error)
{
    g_autoptr(table_t) whole = whole_table(view, kind);

    return fields_pick(whole, fields, false, table, error);
}

static bool any_row_has(const table_t *table, size_t column)
{
    for (size_t row = 0; row < table_rows(table); row++)
        if (table_row(table, row)[column].kind != VALUE_UNKNOWN)
            return true;
    return false;
}

/* Returns the fields that people see, each with =heading where that differs from its name. */
static const char *layout_of(const job_view_t *view, enum job_table kind)
{
    if (kind == JOB_TABLE_GPUS)
        return "node,uuid=gpu,name=model,gpu_util=busy,gpu_mem_bytes=memory,gpu_mem_total_bytes=of,watts,use";
    if (kind == JOB_TABLE_PROCESSES)
        return "node,pid,command,cores_used=cores,mem_used_bytes=memory,threads";
    if (view->jobs && view->job)
        return "job,state,node,elapsed,cpu_eff,mem_peak_bytes=memory,reason";
    if (view->groups)
        return "job,name,state,elapsed,cores,cpu_eff,mem_peak_bytes=memory";
    if (view->jobs)
        return "job,name,state,elapsed,time_limit=limit,cores,node,reason";
    return "node,cores,cores_used=used,cores_avg=avg,mem_used_bytes=memory,mem_limit_bytes=limit,"
           "mem_cache_bytes=cache,read_bytes_per_second=read/s,write_bytes_per_second=write/s,source";
}

table_t *job_table_for_people(const job_view_t *view, enum job_table kind)
{
    g_autoptr(table_t) whole = whole_table(view, kind);
    g_auto(GStrv) items = text_split_list(layout_of(view, kind));
    table_t *table = table_new();
    size_t picked[NODE_FIELDS] = { 0 }; /* no table has more columns than the nodes' */

    for (char **item = items; *item; item++) {
        g_auto(GStrv) names = g_strsplit(*item, "=", 2);
        size_t index = (size_t)fields_find(whole, names[0]);
        enum column_type type = table_column(whole, index)->type;
        if (!any_row_has(whole, index))
            continue;
        picked[table->columns->len] = index;
        /* The bar of a percentage is scaled to the largest, which would make any GPU look full. */
        table_add_column(table, (struct column){ names[1] ? names[1] : names[0],
                                                 type == COLUMN_PERCENT ? COLUMN_RATIO : type });
    }
    for (size_t r = 0; table->columns->len > 0 && r < table_rows(whole); r++) {
        struct value row[NODE_FIELDS];
        char texts[NODE_FIELDS][CELL_BYTES];
        for (size_t c = 0; c < table->columns->len; c++)
            row[c] =
                for_people(table_row(whole, r)[picked[c]], table_column(whole, picked[c])->type, texts[c]);
        table_add_row(table, row);
    }
    return table;
}
