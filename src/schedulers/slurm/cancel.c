#include "schedulers/slurm/cancel.h"

#include "schedulers/answers.h"
#include "schedulers/slurm/squeue.h"
#include "schedulers/tool.h"

/* The flag is 0 for the jobs of salloc and srun. For others it grows with each requeue. */
static bool take_if_batch(char **cells, void *handles, G_GNUC_UNUSED GError **error)
{
    if (count_or_unknown(cells[SQUEUE_FIRST_FIELD]) > 0)
        g_hash_table_add(handles, g_strdup(cells[SQUEUE_ID]));
    return true;
}

GHashTable *slurm_list_batch_jobs(GError **error)
{
    g_autoptr(GHashTable) handles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct squeue_question question = {
        .fields = (const char *const[]){ "BatchFlag", NULL },
        .filter = "--states=RUNNING,SUSPENDED,STOPPED,SIGNALING,RESIZING,COMPLETING",
        .is_for_site = true,
        .take = take_if_batch,
        .data = handles,
    };

    return slurm_squeue(&question, error) ? g_steal_pointer(&handles) : NULL;
}

struct sighting {
    const struct queued *job;
    bool still_runs;
};

static bool take_sighting(char **cells, void *data, G_GNUC_UNUSED GError **error)
{
    struct sighting *sighting = data;

    if (g_str_equal(cells[SQUEUE_ID], sighting->job->handle))
        sighting->still_runs = g_str_equal(cells[SQUEUE_STATE], "RUNNING") &&
                               count_or_unknown(cells[SQUEUE_FIRST_FIELD]) == sighting->job->run.start;
    return true;
}

bool slurm_cancel(const struct queued *job, GError **error)
{
    g_autofree char *filter = g_strconcat("--jobs=", job->handle, NULL);
    g_autofree char *partition = g_strconcat("--partition=", job->run.partition, NULL);
    g_auto(tool_result_t) result = { 0 };
    struct sighting sighting = { .job = job };
    const struct squeue_question question = {
        .fields = (const char *const[]){ "StartTime", NULL },
        .filter = filter,
        .is_for_site = true,
        .take = take_sighting,
        .data = &sighting,
    };

    if (!slurm_squeue(&question, error))
        return false;
    if (!sighting.still_runs)
        return fail(error, ERROR_CONFLICT, "it has just ended, or been stopped or requeued");
    /* With these filters, scancel passes over a job that has been suspended or requeued even since then. */
    const char *argv[] = { "scancel", "--state=RUNNING", partition, job->handle, NULL };
    if (!utc_tool_run(argv, &result, error))
        return false;
    /* scancel may report a job that it could not cancel, and still exit with 0. */
    if (result.status == 0 && strstr(result.err->str, "Kill job error"))
        result.status = 1;
    return tool_succeeded(&result, error);
}
