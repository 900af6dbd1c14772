/* What agents sampled of one run, for whoever may see that run. */
#include "features/report/jobs.h"

#include "api/arguments.h"
#include "codec/job_series_pack.h"
#include "codec/wire_parts.h"
#include "features/report/selection.h"
#include "model/job_series_match.h"
#include "model/match.h"
#include "schedulers/slurm/values.h"
#include "store/job_series.h"
#include "store/runs.h"

#include <math.h>
#include <stdlib.h>

#define START_SLACK MINUTE /* between what a scheduler's queue and its log say */

const struct parameter job_history_parameters[] = {
    { "job", "ID", "a job or an array task: 12 or 12_3" },
    { "cluster", "NAME", "its cluster (default: where it started last)" },
    { "start", "TIME", "the start of the attempt that is meant (default: the last)" },
    { "rows", "KIND",
      "nodes (the default) for means and peaks, times for each node's course, totals for their sum, or "
      "packed" },
    { "end", "TIME", "for a run of your own that the store lacks: its end, if it has ended" },
    { "raw-id", "N", "for such a run: the id that Slurm gave it" },
    { "owner", "NAME", "for such a run: whose it is, if you are an administrator" },
    { 0 },
};

struct attempt {
    int64_t id, task, rank;
};

struct finding {
    struct run asked;
    GArray *attempts; /* the best so far; of a heterogeneous job, one for each component */
};

static void consider(const struct stored_run *stored, void *data)
{
    struct finding *finding = data;
    const struct run *run = &stored->run, *asked = &finding->asked;
    bool is_component = run->id_form == ID_COMPONENT;
    bool is_named = is_known(asked->task)
                        ? run->job == asked->job && run->task == asked->task
                        : raw_id_of(run) == asked->job || (is_component && run->job == asked->job);
    struct attempt attempt = { stored->id, is_component ? run->task : UNKNOWN,
                               is_known(asked->start) ? START_SLACK - llabs(run->start - asked->start)
                                                      : run->start };

    if (!is_named || !run_has_started(run) || attempt.rank < 0)
        return;
    for (size_t i = 0; i < finding->attempts->len; i++) {
        struct attempt *best = &g_array_index(finding->attempts, struct attempt, i);
        if (best->task != attempt.task)
            continue;
        *best = attempt.rank >= best->rank ? attempt : *best;
        return;
    }
    g_array_append_val(finding->attempts, attempt);
}

static bool read_asked(const params_t *params, struct run *asked, GError **error)
{
    g_autofree char *id = g_strdup(given(params, "job"));

    run_init(asked);
    if (!id || !slurm_parse_id(id, asked) || asked->step)
        return fail(error, ERROR_USAGE, "name a job, such as 12 or 12_3");
    asked->range = NULL;
    if (!take_time(params, "start", &asked->start, error) || !take_time(params, "end", &asked->end, error) ||
        !take_count(params, "raw-id", &asked->raw_id, error))
        return false;
    return MAX(asked->start, asked->end) < LAST_TIME ||
           fail(error, ERROR_USAGE, "that time is after the year 2199");
}

/* The store hears of a job only at the next sync or import, but the nodes say whose processes they sampled.
 */
static GPtrArray *read_unrecorded(const struct request *request, struct run *run)
{
    bool is_trusted = request->caller.is_administrator;

    run->state = is_known(run->end) ? STATE_ENDED : STATE_RUNNING;
    run->scheduler = is_known(run->raw_id) ? SCHEDULER_SLURM : UNKNOWN;
    run->cluster = given(request->params, "cluster");
    run->user = is_trusted ? given(request->params, "owner") : request->caller.user;
    GPtrArray *series_list = stored_series_of_run(request->store, run);
    for (size_t i = series_list->len; !is_trusted && i-- > 0;)
        if (!((const job_series_t *)series_list->pdata[i])->user)
            g_ptr_array_remove_index(series_list, i);
    return series_list;
}

/* A track for each node. */
static GPtrArray *read_series_list(const struct request *request, GError **error)
{
    g_autoptr(GArray) attempts = g_array_new(FALSE, FALSE, sizeof(struct attempt));
    struct finding finding = { .attempts = attempts };
    struct stored_run stored;

    if (!read_asked(request->params, &finding.asked, error))
        return NULL;
    g_autoptr(selection_t) selection = selection_new(request, error);
    if (!selection)
        return NULL;
    runs_read(request->store, &(struct run_query){ .wanted = selection->wanted, .job = finding.asked.job },
              consider, &finding);
    if (attempts->len == 0 && run_has_started(&finding.asked))
        return read_unrecorded(request, &finding.asked);
    GPtrArray *series_list = job_series_list_new();
    for (size_t i = 0; i < attempts->len &&
                       runs_get(request->store, g_array_index(attempts, struct attempt, i).id, &stored);
         i++) {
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

/* NaN is unknown. */
static void fill_metrics(struct value *cells, const double *values)
{
    for (enum metric metric = 0; metric < METRICS; metric++)
        cells[metric] = isnan(values[metric]) ? value_unknown()
                        : metric_columns[metric].type == COLUMN_REAL
                            ? value_real(round(values[metric]) / MILLI)
                            : value_quantity(llround(fmin(values[metric], 1e18)));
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
        for (enum metric metric = 0; metric < METRICS; metric++)
            values[metric] = is_known(job_series_overall(series, metric))
                                 ? (double)job_series_overall(series, metric)
                                 : NAN;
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
    for (size_t place = 0; place < axis.slots * METRICS; place++)
        sums[place] = NAN;
    for (size_t i = 0; i < series_list->len; i++) {
        g_autofree double *values = job_series_resample(series_list->pdata[i], axis);
        for (size_t place = 0; place < axis.slots * METRICS; place++) {
            if (isnan(values[place]))
                continue;
            sums[place] = fmax(sums[place], 0) + values[place];
            nodes[place / METRICS] += place % METRICS == METRIC_MEMORY;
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

bool job_history_run(const struct request *request, table_t *result, GError **error)
{
    static const struct {
        const char *name;
        void (*add)(const GPtrArray *series_list, table_t *result);
    } kinds[] = {
        { "nodes", add_nodes }, { "times", add_times }, { "totals", add_totals }, { "packed", add_packed }
    };
    const char *name = given(request->params, "rows");

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (name && !g_str_equal(name, kinds[i].name))
            continue;
        g_autoptr(GPtrArray) series_list = read_series_list(request, error);
        if (series_list)
            kinds[i].add(series_list, result);
        return series_list != NULL;
    }
    return fail(error, ERROR_USAGE, "rows must be nodes, times, totals or packed");
}
