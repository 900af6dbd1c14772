/* What the owner of a stored job could ask for next time. */
#include "ops/jobs.h"

#include "formats/slurm.h"
#include "ops/arguments.h"
#include "ops/selection.h"
#include "policy/advice.h"
#include "store/runs.h"

const struct parameter job_advice_parameters[] = {
    { "job", "ID", "a job or an array task: 12 or 12_3" },
    { "cluster", "NAME", "its cluster (default: where it ended last)" },
    { 0 },
};

struct finding {
    const struct run *id;
    struct job *job; /* its last attempt */
    int64_t ended;
};

static void keep_if_last(const struct stored_run *stored, void *data)
{
    static const char *const schedulers[] = { "slurm", "slurm", "pbs", "gridengine", "lsf", "unknown" };
    struct finding *finding = data;
    const struct run *run = &stored->run;

    if (run->job != finding->id->job || run->task != finding->id->task || !run_has_ended(run) ||
        run_span(run).until < finding->ended)
        return;
    g_clear_pointer(&finding->job, job_free);
    struct job *job = finding->job = job_new(schedulers[MIN((uint64_t)run->scheduler, SCHEDULER_SWF)]);
    finding->ended = run_span(run).until;
    job->state = g_strdup(run_state_name(run) ? run_state_name(run) : JOB_ENDED);
    job->elapsed_ms = run_has_started(run) ? run_time(run) : UNKNOWN;
    job->limit_ms = run->limit;
    job->nodes = run->nodes;
    job->cores = run->cores;
    job->mem_bytes = run->memory;
    job->gpus = run->gpus;
    job->cpu_ms = run->total_cpu;
    job->mem_used_bytes = run->total_peak;
}

bool job_advice_run(const struct request *request, table_t *result, GError **error)
{
    g_autofree char *text = g_strdup(params_get(request->params, "job"));
    struct run id;

    run_init(&id);
    if (!text || !slurm_parse_id(text, &id))
        return fail(error, ERROR_USAGE, "name a job, such as 12 or 12_3");
    g_autoptr(selection_t) selection = selection_new(request, error);
    if (!selection)
        return false;
    struct finding finding = { &id, NULL, UNKNOWN };
    runs_read(request->store, &(struct run_query){ .wanted = selection->wanted, .job = id.job }, keep_if_last,
              &finding);
    g_autoptr(job_t) job = finding.job;
    g_autoptr(GPtrArray) advice = job ? advise_ended(&job, 1) : g_ptr_array_new();
    ADD_COLUMNS(result, { "kind", COLUMN_TEXT }, { "text", COLUMN_TEXT }, { "directive", COLUMN_TEXT });
    for (size_t i = 0; i < advice->len; i++) {
        const struct advice *item = advice->pdata[i];
        ADD_ROW(result, value_text(item->kind), value_text(item->text), value_text(item->directive));
    }
    return true;
}
