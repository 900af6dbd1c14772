#include "schedulers/slurm/scheduler.h"

#include "schedulers/answers.h"
#include "schedulers/slurm/accounts.h"
#include "schedulers/slurm/cancel.h"
#include "schedulers/slurm/formats.h"
#include "schedulers/slurm/history.h"
#include "schedulers/slurm/history_audit.h"
#include "schedulers/slurm/holds.h"
#include "schedulers/slurm/jobs.h"
#include "schedulers/slurm/order.h"
#include "schedulers/slurm/queue.h"
#include "schedulers/slurm/settings.h"
#include "schedulers/slurm/steps.h"
#include "schedulers/slurm/tracking.h"
#include "schedulers/slurm/trials.h"

#include <string.h>

#define EXPORT_JOBS "export the jobs with `sacct -a -D --json`"

/* Newer releases name a job's cgroup by its SLUID: an s and 13 digits in base 32. */
#define SLUID_DIGITS "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
#define SLUID_LENGTH 14

static const struct format *const log_formats[] = {
    &sacct_format, &sacct_aligned_format, &sacct_json_format, &jobcomp_format, &jobacct_format, NULL,
};

static const struct mistaken_log mistaken_logs[] = {
    { "Job ID: ", "CPU Efficiency: ", "it is the output of seff; " EXPORT_JOBS },
    { "Use reported in ", "", "it is the output of sreport, which has only sums; " EXPORT_JOBS },
    { "Usage reported in ", "", "it is the output of sreport, which has only sums; " EXPORT_JOBS },
    { 0 },
};

static char *enclosing_job(void)
{
    const char *array = g_getenv("SLURM_ARRAY_JOB_ID"), *task = g_getenv("SLURM_ARRAY_TASK_ID");

    return array && task ? g_strconcat(array, "_", task, NULL) : text_unless_none(g_getenv("SLURM_JOB_ID"));
}

static struct job_key job_of_cgroup(const char *parent, const char *name)
{
    struct job_key key = NO_JOB;

    if (!strstr(parent, "slurm"))
        return NO_JOB;
    if (g_str_has_prefix(name, "job_"))
        return job_key_parse(name + strlen("job_"), '[', NULL);
    /* A SLUID does not tell the job's id. */
    key.is_vague =
        name[0] == 's' && strlen(name) == SLUID_LENGTH && strspn(name + 1, SLUID_DIGITS) == SLUID_LENGTH - 1;
    return key;
}

/* A node knows each of an array's tasks by a raw id of its own, so these marks never have a task. */
static const struct job_marks marks = {
    .task_mark = '[',
    .job_of_cgroup = job_of_cgroup,
    .id_variable = "SLURM_JOB_ID=",
    .node_variable = "SLURMD_NODENAME=",
    .node_daemons = (const char *const[]){ "slurmd", NULL },
    .step_daemon = "slurmstepd",
    .step_title = "slurmstepd: [",
};

static char *ask_for_gpus(G_GNUC_UNUSED const struct job *job, int64_t count, const char *type)
{
    return g_strdup_printf("#SBATCH --gres=gpu:%s%s%" G_GINT64_FORMAT, type ? type : "", type ? ":" : "",
                           count);
}

static const struct directives directives = {
    .nodes = "#SBATCH --nodes=%s",
    .cores = "#SBATCH --ntasks-per-node=1 --cpus-per-task=%s",
    .memory = "#SBATCH --mem=%s",
    .time = "#SBATCH --time=%s",
    .partition = "#SBATCH --partition=%s",
    .gpus = ask_for_gpus,
};

const struct scheduler slurm_scheduler = {
    .name = SLURM_NAME,
    .title = "Slurm",
    .kind = SCHEDULER_SLURM,
    .task_mark = '_',
    .formats = log_formats,
    .mistaken_logs = mistaken_logs,
    .command = "squeue",
    .is_here = slurm_is_here,
    .enclosing_job = enclosing_job,
    .describe = slurm_describe,
    .read_job_records = slurm_read_job_records,
    .add_usage = slurm_add_usage,
    .step_command = slurm_step_command,
    .node_variable = "SLURMD_NODENAME",
    .step_variable = "SLURM_STEP_ID",
    .read_history = slurm_read_history,
    .read_queue = slurm_read_queue,
    .read_capacity = slurm_read_capacity,
    .cluster_name = slurm_cluster_name,
    .look_up = slurm_look_up,
    .check_sees_all = slurm_check_sees_all,
    .find_gap = slurm_find_gap,
    .find_untracked = slurm_find_untracked,
    .audit = slurm_audit,
    .set_hold = slurm_set_hold,
    .set_holds = slurm_set_holds,
    .marks_holds = true,
    .list_batch_jobs = slurm_list_batch_jobs,
    .cancel = slurm_cancel,
    .control = &slurm_priority_control,
    .accounts = &slurm_account_control,
    .marks = &marks,
    .trials = &slurm_trials,
    .directives = &directives,
};
