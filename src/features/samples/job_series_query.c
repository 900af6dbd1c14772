/* The operation "job-history", which gives the job series of one run to whoever may see that run. */
#include "codec/job_series_pack.h"
#include "codec/wire_parts.h"
#include "features/report/selection.h"
#include "features/samples/operations.h"
#include "model/job_id.h"
#include "model/match.h"
#include "store/job_series.h"
#include "store/runs.h"

#include <math.h>
#include <stdlib.h>

#define START_SLACK MINUTE /* between what a scheduler's queue and its log say */

static const struct parameter history_parameters[] = {
    { "job", "ID", "a job or an array task: 12 or 12_3" },
    { "cluster", "NAME", "its cluster (default: where it started last)" },
    { "start", "TIME", "the start of the attempt that is meant (default: the last)", .type = PARAMETER_TIME },
    { "rows", "KIND",
      "nodes (the default) for means and peaks, times for each node's course, totals for their sum, or "
      "packed",
      .type = PARAMETER_CHOICE, .choices = CHOICES("nodes", "times", "totals", "packed") },
    { "end", "TIME", "for a run of your own that the store lacks: its end, if it has ended",
      .type = PARAMETER_TIME },
    { "raw-id", "N", "for such a run: the id that Slurm gave it", .type = PARAMETER_COUNT },
    { "owner", "NAME", "for such a run: whose it is, if you are an administrator" },
    { 0 },
};

struct attempt {
    int64_t id;        /* of the stored run */
    int64_t component; /* of a heterogeneous job, or UNKNOWN */
    int64_t rank;      /* higher for a start that is nearer to the one asked for, or else later */
};

struct finding {
    struct run asked;
    GArray *attempts; /* the best so far; of a heterogeneous job, one for each component */
};

static bool is_named(const struct run *run, const struct run *asked)
{
    if (is_known(asked->task))
        return run->job == asked->job && run->task == asked->task;
    return raw_id_of(run) == asked->job || (run->id_form == ID_COMPONENT && run->job == asked->job);
}

static void consider(const struct stored_run *stored, void *data)
{
    struct finding *finding = data;
    const struct run *run = &stored->run, *asked = &finding->asked;
    struct attempt attempt = {
        .id = stored->id,
        .component = run->id_form == ID_COMPONENT ? run->task : UNKNOWN,
        .rank = is_known(asked->start) ? START_SLACK - llabs(run->start - asked->start) : run->start,
    };

    if (!is_named(run, asked) || !run_has_started(run) || attempt.rank < 0)
        return;
    for (size_t i = 0; i < finding->attempts->len; i++) {
        struct attempt *best = &g_array_index(finding->attempts, struct attempt, i);
        if (best->component != attempt.component)
            continue;
        if (attempt.rank >= best->rank)
            *best = attempt;
        return;
    }
    g_array_append_val(finding->attempts, attempt);
}

static bool read_asked(const params_t *params, struct run *asked, GError **error)
{
    struct job_id id;

    if (!job_id_parse(params_text(params, "job"), DOT_IS_STEP, &id) || id.step || id.range)
        return fail(error, ERROR_USAGE, "name a job, such as 12 or 12_3");
    run_init(asked);
    asked->job = id.job;
    asked->task = id.task;
    asked->id_form = id.form;
    asked->start = params_number(params, "start", UNKNOWN);
    asked->end = params_number(params, "end", UNKNOWN);
    asked->raw_id = params_number(params, "raw-id", UNKNOWN);
    if (MAX(asked->start, asked->end) >= LAST_TIME)
        return fail(error, ERROR_USAGE, "that time is after the year 2199");
    return true;
}

/*
 * Returns the series of a run that the store lacks. The store hears of a job only at the next sync or import,
 * but the nodes say whose processes they sampled.
 */
static GPtrArray *read_unrecorded(const struct request *request, struct run *run)
{
    bool is_trusted = reads_everything(&request->caller);

    run->state = is_known(run->end) ? STATE_ENDED : STATE_RUNNING;
    run->scheduler = is_known(run->raw_id) ? SCHEDULER_SLURM : UNKNOWN;
    run->cluster = params_text(request->params, "cluster");
    run->user = is_trusted ? params_text(request->params, "owner") : request->caller.user;
    GPtrArray *series_list = stored_series_of_run(request->store, run);
    if (is_trusted)
        return series_list;
    for (size_t i = series_list->len; i-- > 0;)
        if (!((const job_series_t *)series_list->pdata[i])->user)
            g_ptr_array_remove_index(series_list, i);
    return series_list;
}

/* Returns a job series for each node of the run that is asked for, or NULL on failure. */
static GPtrArray *read_series_list(const struct request *request, GError **error)
{
    g_autoptr(GArray) attempts = g_array_new(FALSE, FALSE, sizeof(struct attempt));
    struct finding finding = { .attempts = attempts };
    struct stored_run stored;

    if (!read_asked(request->params, &finding.asked, error))
        return NULL;
    /* Of a selection's parameters, only the cluster is declared here, and so only that has been checked. */
    g_autoptr(params_t) filters = params_new();
    struct request filtered = *request;
    filtered.params = filters;
    if (params_has(request->params, "cluster"))
        params_set(filters, "cluster", params_get(request->params, "cluster"));
    g_autoptr(selection_t) selection = selection_new(&filtered, error);
    if (!selection)
        return NULL;
    runs_read(request->store, &(struct run_query){ .wanted = selection->wanted, .job = finding.asked.job },
              consider, &finding);
    if (attempts->len == 0 && run_has_started(&finding.asked))
        return read_unrecorded(request, &finding.asked);
    GPtrArray *series_list = job_series_list_new();
    for (size_t i = 0; i < attempts->len; i++) {
        if (!runs_get(request->store, g_array_index(attempts, struct attempt, i).id, &stored))
            break;
        g_autoptr(GPtrArray) part = stored_series_of_run(request->store, &stored.run);
        for (size_t n = 0; n < part->len; n++)
            g_ptr_array_add(series_list, g_steal_pointer(&part->pdata[n]));
    }
    return series_list;
}

/* In the order of enum metric. */
static const struct column metric_columns[METRICS + 1] = {
    { "cores_used", COLUMN_REAL },
    { "mem_used_bytes", COLUMN_BYTES },
    { "read_bytes_per_second", COLUMN_BYTES },
    { "write_bytes_per_second", COLUMN_BYTES },
    { "gpus_busy", COLUMN_REAL },
    { "gpu_mem_bytes", COLUMN_BYTES },
};

/* Turns a value of each metric, where NaN is unknown, into cells. */
static void fill_metrics(struct value *cells, const double *values)
{
    for (enum metric metric = 0; metric < METRICS; metric++) {
        if (isnan(values[metric]))
            cells[metric] = value_unknown();
        else if (metric_columns[metric].type == COLUMN_REAL)
            cells[metric] = value_real(round(values[metric]) / MILLI);
        else
            cells[metric] = value_quantity(llround(fmin(values[metric], 1e18)));
    }
}

static void add_nodes(const GPtrArray *series_list, table_t *result)
{
    ADD_COLUMNS(result, { "node", COLUMN_TEXT }, { "first_sample", COLUMN_TIME },
                { "last_sample", COLUMN_TIME }, { "gpus", COLUMN_COUNT });
    table_add_columns(result, metric_columns);
    for (size_t i = 0; i < series_list->len; i++) {
        const job_series_t *series = series_list->pdata[i];
        struct value row[4 + METRICS] = { value_text(series->host), value_quantity(series->first_ms / 1000),
                                          value_quantity(series->last_ms / 1000),
                                          value_quantity(series->max_gpus > 0 ? series->max_gpus : UNKNOWN) };
        double values[METRICS];
        for (enum metric metric = 0; metric < METRICS; metric++) {
            int64_t overall = job_series_overall(series, metric);
            values[metric] = is_known(overall) ? (double)overall : NAN;
        }
        fill_metrics(row + 4, values);
        table_add_row(result, row);
    }
}

static void add_slot(table_t *result, struct time_axis axis, size_t slot, struct value label,
                     const double *values)
{
    struct value row[2 + METRICS] = { value_quantity(axis_time_ms(axis, slot) / 1000), label };

    fill_metrics(row + 2, values + slot * METRICS);
    table_add_row(result, row);
}

static void add_times(const GPtrArray *series_list, table_t *result)
{
    struct time_axis axis = job_series_axis(series_list);

    ADD_COLUMNS(result, { "time", COLUMN_TIME }, { "node", COLUMN_TEXT });
    table_add_columns(result, metric_columns);
    for (size_t i = 0; i < series_list->len; i++) {
        const job_series_t *series = series_list->pdata[i];
        g_autofree double *values = job_series_resample(series, axis);
        for (size_t slot = 0; slot < axis.slots; slot++)
            add_slot(result, axis, slot, value_text(series->host), values);
    }
}

/* Each row says how many nodes it is the sum of. */
static void add_totals(const GPtrArray *series_list, table_t *result)
{
    struct time_axis axis = job_series_axis(series_list);
    g_autofree double *sums = g_new0(double, axis.slots *METRICS + 1);
    g_autofree int64_t *nodes = g_new0(int64_t, axis.slots + 1);

    ADD_COLUMNS(result, { "time", COLUMN_TIME }, { "nodes", COLUMN_COUNT });
    table_add_columns(result, metric_columns);
    for (size_t index = 0; index < axis.slots * METRICS; index++)
        sums[index] = NAN;
    for (size_t i = 0; i < series_list->len; i++) {
        g_autofree double *values = job_series_resample(series_list->pdata[i], axis);
        for (size_t index = 0; index < axis.slots * METRICS; index++) {
            if (isnan(values[index]))
                continue;
            sums[index] = fmax(sums[index], 0) + values[index];
            if (index % METRICS == METRIC_MEMORY)
                nodes[index / METRICS]++;
        }
    }
    for (size_t slot = 0; slot < axis.slots; slot++)
        add_slot(result, axis, slot, value_quantity(nodes[slot]), sums);
}

static void add_packed(const GPtrArray *series_list, table_t *result)
{
    g_autoptr(GString) packed = g_string_new(NULL);

    ADD_COLUMNS(result, { "track", COLUMN_TEXT });
    for (size_t i = 0; i < series_list->len; i++) {
        pack_job_series(g_string_truncate(packed, 0), series_list->pdata[i]);
        g_autofree char *text = wire_encode(bytes_of(packed));
        ADD_ROW(result, value_text(text));
    }
}

/* In the order of the choices of "rows". The first is the default. */
static void (*const add_rows[])(const GPtrArray *series_list, table_t *result) = { add_nodes, add_times,
                                                                                   add_totals, add_packed };

static bool give_series(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(GPtrArray) series_list = read_series_list(request, error);

    if (!series_list)
        return false;
    add_rows[params_number(request->params, "rows", 0)](series_list, result);
    return true;
}

const struct operation job_history_operation = {
    .name = "job-history",
    .summary = "Give what agents sampled of a job on its nodes",
    .parameters = { history_parameters },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = give_series,
};
