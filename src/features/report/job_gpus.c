#include "features/report/job_gpus.h"

#include "base/gpu_kind.h"
#include "features/report/operations.h"
#include "features/report/selection.h"
#include "model/job.h"
#include "model/tally.h"
#include "store/capacities.h"
#include "store/job_series.h"
#include "store/runs.h"

#include <inttypes.h>
#include <stdlib.h>

#define FROM_AGENTS "agents"
#define START_SLACK MINUTE /* between what a scheduler's queue and its log say */

enum cell {
    ID,
    CLUSTER,
    START,
    QOS,
    TYPES,
    RESOURCES,
    SOURCE,
    DEVICE,
    DEVICE_BYTES,
    PEAK,
    PERMILLE,
    IDLE,
    CELLS
};

static const struct column columns[CELLS + 1] = {
    [ID] = { "job", COLUMN_TEXT },
    [CLUSTER] = { "cluster", COLUMN_TEXT },
    [START] = { "start", COLUMN_TIME },
    [QOS] = { "qos", COLUMN_TEXT },
    [TYPES] = { "gpu_types", COLUMN_TEXT },
    [RESOURCES] = { "resources", COLUMN_TEXT },
    [SOURCE] = { "source", COLUMN_TEXT },
    [DEVICE] = { "device", COLUMN_TEXT },
    [DEVICE_BYTES] = { "device_bytes", COLUMN_BYTES },
    [PEAK] = { "gpu_mem_peak_bytes", COLUMN_BYTES },
    [PERMILLE] = { "gpu_load_permille", COLUMN_NUMBER },
    [IDLE] = { "left_idle", COLUMN_NUMBER },
};

struct finding {
    const selection_t *selection;
    struct job_id asked; /* its job is UNKNOWN where only filters choose */
    GArray *ids;         /* int64_t: of the stored runs */
};

static void consider(const struct stored_run *stored, void *data)
{
    struct finding *finding = data;
    const struct run *run = &stored->run;

    if (run->gpus > 0 && selection_has_run(finding->selection, run) &&
        (!is_known(finding->asked.job) || job_id_names(&finding->asked, run->job, run->task, run->raw_id)))
        g_array_append_val(finding->ids, stored->id);
}

/* Returns the run's types with the capitals of the config, or else of the scheduler. The caller frees it. */
static char *spelt_types(store_t *store, const struct run *run, char **descriptions)
{
    char **described = gpu_descriptions_find(descriptions, run->gpu_types);

    if (described || !run->gpu_types)
        return g_strdup(described ? *described : NULL);
    const struct capacity observed = capacities_observed_at(store, run->cluster, NULL, LAST_TIME);
    return capacity_spelling_of(&observed, run->gpu_types);
}

/* Returns 1 if agents never found the run's GPUs busy, by the rule of reports, and 0 if they did. */
static struct value left_idle(const struct run *run)
{
    const struct tally tally = tally_of_run(run);

    return value_quantity(tally.sums[SUM_GPU_HELD] > 0 ? tally.sums[SUM_GPU_UNUSED] > 0 : UNKNOWN);
}

/* `descriptions` are the config's for the run's cluster. */
static void add_run(store_t *store, const struct stored_run *stored, char **descriptions, table_t *result)
{
    g_autofree char *types = spelt_types(store, &stored->run, descriptions);
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct run));
    g_autoptr(GString) id = g_string_new(NULL);
    g_auto(gpu_need_t) need = NO_GPU_NEED;
    struct run run = stored->run;
    const char *source = NULL;

    /* One part of a resized job does not show what the others needed. */
    if (run_has_ended(&run) && run_has_started(&run) && !run_is_part(&run)) {
        runs_unpack_steps(store, stored, steps);
        run.steps = (struct run *)steps->data;
        run.step_count = steps->len;
        need = gpu_need_of_run(&run);
        g_autoptr(GPtrArray) series_list = stored_series_of_run(store, &run);
        if (gpu_need_take_series(&need, series_list, run.gpus, run_time(&run)) || need.device)
            source = FROM_AGENTS;
        else if (is_known(need.mem_bytes))
            source = "scheduler";
    }
    run_append_id(id, &run);
    ADD_ROW(result, value_text(id->str), value_text(run.cluster),
            value_quantity(run_has_started(&run) ? run.start : UNKNOWN), value_text(run.qos),
            value_text(types), value_text(run.resources), value_text(source), value_text(need.device),
            value_quantity(need.device_bytes), value_quantity(need.mem_bytes), value_quantity(need.permille),
            left_idle(&run));
}

static bool list_runs(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    struct finding finding = { .asked.job = UNKNOWN, .ids = ids };
    const char *id = params_text(request->params, "job");
    struct stored_run stored;
    const bool has_filter = params_text(request->params, "workflow") || params_text(request->params, "user");

    if (id ? !job_id_parse(id, DOT_IS_STEP, &finding.asked) : !has_filter)
        return fail(error, ERROR_USAGE, "name a job, such as 12 or 12_3, or a workflow");
    g_autoptr(selection_t) selection = selection_new(request, error);
    if (!selection)
        return false;
    struct run_query query = run_query_all();
    finding.selection = selection;
    if (selection->has_window)
        query.window = selection->window;
    query.wanted = selection->wanted;
    query.job = finding.asked.job;
    runs_read(request->store, &query, consider, &finding);
    table_add_columns(result, columns);
    g_auto(GStrv) descriptions = NULL;
    const char *parsed = NULL;
    for (size_t i = 0; i < ids->len && runs_get(request->store, g_array_index(ids, int64_t, i), &stored);
         i++) {
        const char *text = config_get_for_cluster(request->config, stored.run.cluster, "gpu_types");
        if (text != parsed) {
            g_strfreev(descriptions);
            descriptions = gpu_descriptions_parse(text);
            parsed = text;
        }
        add_run(request->store, &stored, descriptions, result);
    }
    return true;
}

const struct operation job_gpus_operation = {
    .name = "job-gpus",
    .summary = "Give the GPU types of each run of a job, and what it needed of each GPU",
    .parameters = { PARAMETERS({ "job", "ID", "a job, an array or a task: 12 or 12_3" }),
                    selection_parameters },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = list_runs,
};

params_t *job_gpus_question(const char *id, const char *clusters)
{
    params_t *params = params_new();

    params_set(params, "job", id);
    if (clusters)
        params_set(params, "cluster", clusters);
    return params;
}

static void fill_gap(char **field, struct value value)
{
    if ((!*field || !**field) && value.kind == VALUE_TEXT)
        set_text(field, value.text);
}

static void take_row(const struct value *row, struct job *job)
{
    struct gpu_need *need = &job->gpu_need;

    job->left_gpus_idle |= quantity_of_value(row[IDLE]) == 1;
    fill_gap(&job->qos, row[QOS]);
    fill_gap(&job->gpu_types, row[TYPES]);
    /* Logs have types in lower case, and schedulers want them in the site's own capitals. */
    const char *types = text_of_value(row[TYPES]);
    if (types && strpbrk(types, G_CSET_A_2_Z) && g_ascii_strcasecmp(types, job->gpu_types) == 0)
        set_text(&job->gpu_types, types);
    fill_gap(&job->resources, row[RESOURCES]);
    if (is_known(need->mem_bytes) && value_compare(row[SOURCE], value_text(FROM_AGENTS)) != 0)
        return;
    fill_gap(&need->device, row[DEVICE]);
    need->device_bytes = quantity_of_value(row[DEVICE_BYTES]);
    need->mem_bytes = quantity_of_value(row[PEAK]);
    need->permille = quantity_of_value(row[PERMILLE]);
}

/*
 * Returns one spelling of all that an id may have, with the cluster if there is one. Returns NULL if it is no
 * id. The caller frees it.
 */
static char *key_of(const char *text, char task_mark, const char *cluster)
{
    struct job_id id;

    if (!job_id_parse(text, task_mark == '.' ? DOT_IS_TASK : DOT_IS_STEP, &id))
        return NULL;
    g_autofree char *plain = job_id_text(&id, '_');
    return g_strconcat(plain, " ", cluster, NULL);
}

/* Returns the job of the row, whether or not that names its cluster, or NULL. */
static struct job *find_job(GHashTable *by_key, const struct value *row)
{
    if (row[ID].kind != VALUE_TEXT || row[CLUSTER].kind != VALUE_TEXT)
        return NULL;
    g_autofree char *here = key_of(row[ID].text, '_', row[CLUSTER].text),
                    *anywhere = key_of(row[ID].text, '_', NULL);
    if (!here)
        return NULL;
    return g_hash_table_lookup(by_key, g_hash_table_contains(by_key, here) ? here : anywhere);
}

static bool is_same_attempt(const struct value *row, const struct job *job)
{
    const int64_t start = quantity_of_value(row[START]);

    if (job_is(job, JOB_PENDING) || job->start <= 0)
        return !is_known(start);
    /* An ended job's start is from a log, as the row's is, and attempts may follow each other closely. */
    return is_known(start) && llabs(start - job->start) <= (is_known(job->end) ? 1 : START_SLACK);
}

const char *job_gpus_take(const table_t *rows, char task_mark, GPtrArray *jobs)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *cluster = NULL;

    if (!table_has_shape(rows, 0, CELLS, NULL))
        return NULL;
    for (size_t i = 0; i < jobs->len; i++) {
        char *key = key_of(job_at(jobs, i)->id, task_mark, job_at(jobs, i)->cluster);
        if (key)
            g_hash_table_insert(by_key, key, jobs->pdata[i]);
    }
    for (size_t i = 0; i < table_rows(rows); i++) {
        const struct value *row = table_row(rows, i);
        struct job *job = find_job(by_key, row);
        if (!job || !is_same_attempt(row, job))
            continue;
        take_row(row, job);
        cluster = row[CLUSTER].text;
    }
    return cluster;
}
