#include "watch/job_records.h"

#include "features/import/operations.h"
#include "features/local_endpoint.h"
#include "features/report/job_gpus.h"
#include "features/report/job_rows.h"
#include "model/job_id.h"
#include "store/commands.h"
#include "store/store.h"

#include <string.h>

char *job_records_stored_id(const char *id, const struct scheduler *scheduler)
{
    bool dot_is_task = scheduler && scheduler->task_mark == '.';
    struct job_id parsed;

    /* Old releases of Torque write a task as 12-3. Agents know it only as 12, so it stands for its array. */
    if (g_regex_match_simple("^[0-9]+-[0-9]+(\\.|$)", id, 0, 0))
        return g_strndup(id, strspn(id, G_CSET_DIGITS));
    if (!job_id_parse(id, dot_is_task ? DOT_IS_TASK : DOT_IS_STEP, &parsed))
        return NULL;
    if (parsed.range)
        parsed = (struct job_id){ .job = parsed.job, .task = UNKNOWN };
    return job_id_text(&parsed, '_');
}

const char *job_records_add_gpus(const struct endpoint *records, const struct scheduler *scheduler,
                                 const char *cluster, GPtrArray *jobs)
{
    if (!jobs_may_have_gpus(jobs))
        return NULL;
    const struct job *job = job_at(jobs, 0);
    g_autofree char *id =
        job_records_stored_id(jobs->len > 1 && job->array_id ? job->array_id : job->id, scheduler);
    if (!id)
        return NULL;
    g_autoptr(params_t) question = job_gpus_question(id, job->cluster ? job->cluster : cluster);
    g_autoptr(table_t) rows = table_new();
    if (!records->ask("job-gpus", question, rows, records->data, NULL))
        return NULL;
    return g_intern_string(job_gpus_take(rows, scheduler ? scheduler->task_mark : '_', jobs));
}

/* Asks the server, the user's own store or a scratch one. */
static bool ask_jobs(const struct search *search, const struct endpoint *records, const char *clusters,
                     bool is_from_store, GPtrArray *jobs, GError **error)
{
    g_autofree char *id = job_records_stored_id(search->query.id, search->scheduler);

    if (!id)
        return true;
    g_autoptr(params_t) params = job_rows_question(id, clusters);
    g_autoptr(table_t) rows = table_new();
    if (!records->ask("jobs", params, rows, records->data, error))
        return false;
    const struct job_rows_choice choice = {
        .local = search->scheduler,
        .asked_id = search->query.id,
        .wants_unfinished = is_from_store,
        .names_cluster = is_from_store,
    };
    return job_rows_take(rows, &choice, jobs, error);
}

bool job_records_from_store(const struct search *search, const struct endpoint *records, const char *cluster,
                            GPtrArray *jobs, GError **error)
{
    g_autofree char *clusters = cluster ? g_strconcat(cluster, "," COMMANDS_CLUSTER, NULL) : NULL;

    return ask_jobs(search, records, clusters, true, jobs, error);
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
bool job_records_from_scheduler(const struct search *search, GPtrArray *jobs, GError **error)
{
    g_autoptr(zone_t) zone = zone_open("+00:00", error); /* these records count seconds since 1970 */

    if (!zone)
        return false;
    g_autoptr(batch_t) batch = batch_new("accounting");
    const struct read_options options = {
        .zone = zone,
        .cluster = "default",
        .gpu_resource = search->query.gpu_resource,
        .gpu_count = search->query.gpus_per_job ? GPUS_PER_JOB : GPUS_PER_SLOT,
    };
    batch->starts_log = true;
    const struct sink sink = { .take = take_record, .note = ignore_note, .data = batch };
    if (!search->scheduler->read_job_records(search->query.id, &options, &sink, error))
        return false;

    g_autoptr(store_t) store = store_open_scratch(error);
    if (!store)
        return false;
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) counts = table_new();
    struct request request = local_request(store, params, NULL);
    request.feed = &(struct feed){ .next = hand_over, .complain = ignore_complaint, .data = &batch };
    params_set(params, "force", "true");
    if (!operation_call(&import_operation, &request, counts, error))
        return false;

    struct local_store local = { .store = store };
    const struct endpoint scratch = local_endpoint(&local);
    if (!ask_jobs(search, &scratch, NULL, false, jobs, error))
        return false;
    job_records_add_gpus(&scratch, search->scheduler, NULL, jobs);
    return true;
}
