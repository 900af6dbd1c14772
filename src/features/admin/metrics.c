#include "features/admin/metrics.h"

#include "features/admin/operations.h"
#include "features/bank/operations.h"
#include "features/report/gpu_shares.h"
#include "features/report/operations.h"
#include "features/samples/agent_list.h"
#include "features/samples/job_gauges.h"
#include "features/share/operations.h"
#include "model/sample.h"
#include "store/capacities.h"
#include "store/clusters.h"
#include "store/days.h"
#include "store/profiles.h"
#include "store/syncs.h"

#include <time.h>

/* The tables that the metrics are read from. The columns that list_metrics() names are labels. */
enum source {
    USAGE,
    GPU_TYPES,
    BALANCES,
    CLUSTERS,
    GPU_CAPACITIES,
    SHARES,
    QUEUES,
    AGES,
    SAMPLED,
    JOBS,
    AGENTS,
    GAPS,
    SOURCES
};

/* Usage is a gauge, since `import --undo` and `bank reassign` lower it. */
static const struct family {
    const char *name;
    enum source source;
    const char *column;
    double scale; /* from the column's unit to the metric's */
    const char *help;
} metrics[] = {
    { "corehour_used_core_seconds", USAGE, "core_hours", HOUR,
      "Cores allocated times run time, over all stored runs." },
    { "corehour_used_gpu_seconds", USAGE, "gpu_hours", HOUR,
      "GPUs allocated times run time, over all stored runs." },
    { "corehour_used_gpu_type_seconds", GPU_TYPES, "gpu_hours", HOUR, "The same for each type of GPU." },
    { "corehour_ended_jobs", USAGE, "jobs", 1, "Stored runs that have ended." },
    { "corehour_balance_credits", BALANCES, "balance", 1.0 / CREDIT,
      "What a project, or the one that funds it, has left." },
    { "corehour_held_credits", BALANCES, "held", 1.0 / CREDIT, "What is set aside for its running jobs." },
    { "corehour_spent_credits", BALANCES, "spent", 1.0 / CREDIT, "What it has been charged, less refunds." },
    { "corehour_capacity_cores", CLUSTERS, "cores", 1, "The cores that a cluster has." },
    { "corehour_capacity_gpus", GPU_CAPACITIES, "gpus", 1, "The GPUs that it has of each type." },
    { "corehour_share_ratio", SHARES, "share", 1, "A project's part of its siblings' shares." },
    { "corehour_share_owed_core_seconds", SHARES, "owed", HOUR, "What it is owed; below zero for a debtor." },
    { "corehour_share_target_cores", SHARES, "target", 1, "What it should run." },
    { "corehour_share_running_cores", SHARES, "running", 1, "What it runs." },
    { "corehour_queue_jobs", QUEUES, "jobs", 1, "Jobs and array tasks in the queue at the last sync." },
    { "corehour_queue_cores", QUEUES, "cores", 1, "The cores that those have or ask for." },
    { "corehour_data_age_seconds", AGES, "age", 1,
      "Since the last sync, or with none since the last day that has usage." },
    { "corehour_sampled_jobs", SAMPLED, "jobs", 1,
      "Jobs that agents see, whether or not they have series of their own." },
    { "corehour_job_nodes", JOBS, "nodes", 1, "The nodes on which agents see a job." },
    { "corehour_job_used_cores", JOBS, "cores", 1.0 / MILLI, "The cores that it keeps busy there." },
    { "corehour_job_memory_bytes", JOBS, "memory", 1, "The memory that it needs, without page cache." },
    { "corehour_job_busy_gpus", JOBS, "gpus_busy", 1.0 / MILLI,
      "The sum of its GPUs' utilisation, each from 0 to 1." },
    { "corehour_job_gpu_memory_bytes", JOBS, "gpu_memory", 1, "The memory that it holds on them." },
    { "corehour_agents", AGENTS, "agents", 1, "Agents, with their health as the state." },
    { "corehour_accounting_gap_seconds", GAPS, "seconds", 1,
      "The time for which processes are missing, summed over nodes." },
};

const char *metrics_help(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        if (g_str_equal(metrics[i].name, name))
            return metrics[i].help;
    return "";
}

struct queue_sum {
    int64_t jobs, cores;
};

struct queue_sums {
    int64_t synced; /* runs that the sync at this time did not see have left the queue */
    struct queue_sum running, waiting;
};

static void count_queued(const struct stored_run *stored, void *data)
{
    struct queue_sums *sums = data;
    const struct run *run = &stored->run;
    struct queue_sum *sum = run->state == STATE_PENDING ? &sums->waiting : &sums->running;

    if (run_has_ended(run) || run->seen < sums->synced)
        return;
    sum->jobs = quantity_plus(sum->jobs, run_task_count(run));
    sum->cores = quantity_plus(sum->cores, quantity_times(run->cores, run_task_count(run)));
}

struct last_day {
    const bool *wanted; /* by profile */
    size_t profiles;
    int64_t day;
};

static void note_day(int64_t day, int64_t profile, G_GNUC_UNUSED const struct tally *tally, void *data)
{
    struct last_day *last = data;

    if ((size_t)profile < last->profiles && last->wanted[profile])
        last->day = MAX(last->day, day);
}

/* Returns the end of the cluster's last day with usage, or UNKNOWN. Each step looks twice as far back. */
static int64_t end_of_usage(store_t *store, const char *cluster)
{
    g_autofree bool *wanted = clusters_profiles(store, cluster);
    struct last_day last = { .wanted = wanted, .profiles = profiles_count(store), .day = UNKNOWN };
    int64_t end = days_extent(store).until / DAY;

    for (int64_t reach = 1; !is_known(last.day) && end > 0; reach *= 2) {
        days_read(store, MAX(end - reach, 0), end, note_day, &last);
        end -= reach;
    }
    return is_known(last.day) ? (last.day + 1) * DAY : UNKNOWN;
}

static void add_queue_and_age(store_t *store, const char *cluster, struct value synced, table_t **tables)
{
    struct queue_sums sums = { .synced = synced.integer };
    int64_t latest = synced.kind == VALUE_UNKNOWN ? end_of_usage(store, cluster) : synced.integer;

    if (is_known(latest))
        ADD_ROW(tables[AGES], value_text(cluster), value_quantity(MAX(time(NULL) - latest, 0)));
    if (synced.kind == VALUE_UNKNOWN)
        return;
    syncs_read_unfinished(store, cluster, count_queued, &sums);
    ADD_ROW(tables[QUEUES], value_text(cluster), value_text("running"), value_quantity(sums.running.jobs),
            value_quantity(sums.running.cores));
    ADD_ROW(tables[QUEUES], value_text(cluster), value_text("waiting"), value_quantity(sums.waiting.jobs),
            value_quantity(sums.waiting.cores));
}

/* A cluster whose shares cannot be worked out has no such series. */
static void add_shares(struct request request, const char *cluster, table_t *shares)
{
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) table = table_new();

    params_set(params, "cluster", cluster);
    request.params = params;
    share_operation.run(&request, table, NULL);
    for (size_t i = 0; i < table_rows(table); i++)
        if (value_compare(table_cell(table, i, "kind"), value_text("project")) == 0)
            ADD_ROW(shares, value_text(cluster), table_cell(table, i, "name"), table_cell(table, i, "share"),
                    table_cell(table, i, "owed"), table_cell(table, i, "target"),
                    table_cell(table, i, "running"));
}

static bool add_gpu_types(struct request request, table_t *types, GError **error)
{
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) table = table_new();

    params_set(params, "by", "cluster,project,gpu_type");
    request.params = params;
    if (!report_operation.run(&request, table, error))
        return false;
    ADD_COLUMNS(types, { "cluster" }, { "project" }, { "gpu_type" }, { "gpu_hours" });
    /* The runs with no GPU would only add a series of zeros for every project. */
    for (size_t i = 0; i < table_rows(table); i++)
        if (table_cell(table, i, "gpu_type").kind == VALUE_TEXT)
            ADD_ROW(types, table_cell(table, i, "cluster"), table_cell(table, i, "project"),
                    table_cell(table, i, "gpu_type"), table_cell(table, i, "gpu_hours"));
    return true;
}

static void add_gpu_capacities(store_t *store, const char *cluster, table_t *capacities)
{
    const struct capacity capacity = capacities_at(store, cluster, NULL, time(NULL));
    int64_t untyped = capacity.gpus;
    struct resources types;

    capacity_get_gpu_types(&capacity, &types);
    for (size_t i = 0; i < types.count; i++) {
        const int64_t count = types.items[i].amount / RESOURCE_UNIT;
        ADD_ROW(capacities, value_text(cluster), value_text(resource_type(types.items[i].name)),
                value_quantity(count));
        untyped -= count;
    }
    if (untyped > 0)
        ADD_ROW(capacities, value_text(cluster), value_text(UNTYPED_LABEL), value_quantity(untyped));
}

/* Whoever may read the metrics sees the whole site, so the other operations are asked as an auditor. */
static bool gather(const struct request *asked, table_t **tables, GError **error)
{
    g_autoptr(params_t) params = params_new();
    const struct request request = {
        .store = asked->store,
        .caller = { .user = asked->caller.user, .is_auditor = true },
        .params = params,
        .config = asked->config,
    };

    params_set(params, "by", "cluster,project");
    if (!report_operation.run(&request, tables[USAGE], error) ||
        !add_gpu_types(request, tables[GPU_TYPES], error) ||
        !cluster_list_operation.run(&request, tables[CLUSTERS], error) ||
        !balance_operation.run(&request, tables[BALANCES], error))
        return false;
    ADD_COLUMNS(tables[SHARES], { "cluster" }, { "project" }, { "share" }, { "owed" }, { "target" },
                { "running" });
    ADD_COLUMNS(tables[QUEUES], { "cluster" }, { "state" }, { "jobs" }, { "cores" });
    ADD_COLUMNS(tables[AGES], { "cluster" }, { "age" });
    ADD_COLUMNS(tables[GPU_CAPACITIES], { "cluster" }, { "gpu_type" }, { "gpus" });
    for (size_t i = 0; i < table_rows(tables[CLUSTERS]); i++) {
        const char *cluster = table_cell(tables[CLUSTERS], i, "cluster").text;
        add_queue_and_age(request.store, cluster, table_cell(tables[CLUSTERS], i, "synced"), tables);
        add_shares(request, cluster, tables[SHARES]);
        add_gpu_capacities(request.store, cluster, tables[GPU_CAPACITIES]);
    }
    job_gauges_gather(&request, tables[SAMPLED], tables[JOBS]);
    agent_gauges_gather(request.store, tables[AGENTS], tables[GAPS]);
    return true;
}

static bool list_metrics(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);

    while (tables->len < SOURCES)
        g_ptr_array_add(tables, table_new());
    if (!gather(request, (table_t **)tables->pdata, error))
        return false;
    ADD_COLUMNS(result, { "metric", COLUMN_TEXT }, { "cluster", COLUMN_TEXT }, { "project", COLUMN_TEXT },
                { "state", COLUMN_TEXT }, { "job_id", COLUMN_TEXT }, { "user", COLUMN_TEXT },
                { "value", COLUMN_REAL }, { "gpu_type", COLUMN_TEXT });
    for (const struct family *metric = metrics; metric < metrics + G_N_ELEMENTS(metrics); metric++) {
        const table_t *table = tables->pdata[metric->source];
        for (size_t i = 0; i < table_rows(table); i++) {
            struct value value = table_cell(table, i, metric->column);
            if (value.kind == VALUE_UNKNOWN)
                continue;
            double number = value.kind == VALUE_REAL ? value.real : (double)value.integer;
            ADD_ROW(result, value_text(metric->name), table_cell(table, i, "cluster"),
                    table_cell(table, i, "project"), table_cell(table, i, "state"),
                    table_cell(table, i, "job_id"), table_cell(table, i, "user"),
                    value_real(metric->scale * number), table_cell(table, i, "gpu_type"));
        }
    }
    return true;
}

const struct operation metrics_operation = {
    .name = "metrics",
    .summary = "List the series of /metrics",
    .permission = FOR_MONITORS,
    .transaction = READS,
    .run = list_metrics,
};
