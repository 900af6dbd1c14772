#include "schedulers/gridengine/scheduler.h"

#include "schedulers/gridengine/history.h"
#include "schedulers/gridengine/jobs.h"
#include "schedulers/gridengine/log.h"
#include "schedulers/gridengine/priority.h"
#include "schedulers/gridengine/queue.h"

#define FROM_QACCT                                                                                           \
    "it is the output of qacct; import the file that qacct reads, $SGE_ROOT/$SGE_CELL/common/accounting"

static const struct mistaken_log mistaken_logs[] = {
    { "\njobnumber ", "\nqname ", FROM_QACCT },
    { "WALLCLOCK ", " UTIME ", FROM_QACCT },
    { 0 },
};

static void read_settings(const config_t *config, struct read_options *options)
{
    const char *per = config_get(config, "gridengine", "gpu_per");

    options->gpu_resource = config_get(config, "gridengine", "gpu_resource");
    options->gpu_count = GPUS_NOT_STATED;
    if (per)
        options->gpu_count = g_str_equal(per, "slot") ? GPUS_PER_SLOT : GPUS_PER_JOB;
}

/* A job's cgroup is UGE/12.3, ocs6444.12.3.scope or, if it is parallel, ocs6444-jobs-12.3.slice. */
static struct job_key job_of_cgroup(const char *parent, const char *name)
{
    const char *parallel = strstr(name, "-jobs-"), *id = NULL;

    if (g_str_has_suffix(parent, "/UGE") || g_str_has_suffix(parent, "/AGE"))
        id = name;
    else if (g_str_has_suffix(parent, "-jobs.slice") && parallel)
        id = parallel + strlen("-jobs-");
    else if (g_str_has_suffix(parent, "-jobs.slice") && strchr(name, '.'))
        id = strchr(name, '.') + 1;
    return job_key_parse(id, '.', NULL);
}

static const struct job_marks marks = {
    .task_mark = '.',
    .job_of_cgroup = job_of_cgroup,
    .id_variable = "JOB_ID=",
    .task_variable = "SGE_TASK_ID=",
    .needs_task_variable = true,
    .has_lone_task = true,
    .node_daemons = (const char *const[]){ "sge_execd", NULL },
    .step_daemon = "sge_shepherd",
};

static const struct directives directives = {
    .cores = "#$ -pe ... %s",
    .memory = "#$ -l h_vmem=%s (or your site's memory resource)",
    .time = "#$ -l h_rt=%s",
    .gpus = "#$ -l gpu=%s",
    .memory_scope = MEMORY_PER_CORE,
};

const struct scheduler gridengine_scheduler = {
    .name = GRIDENGINE_NAME,
    .title = "Grid Engine",
    .kind = SCHEDULER_GRID_ENGINE,
    .task_mark = '.',
    .formats = (const struct format *const[]){ &gridengine_format, NULL },
    .mistaken_logs = mistaken_logs,
    .read_settings = read_settings,
    .command = "qstat",
    .is_here = gridengine_is_here,
    .enclosing_job = gridengine_enclosing_job,
    .describe = gridengine_describe,
    .read_job_records = gridengine_read_job_records,
    .read_history = gridengine_read_history,
    .read_queue = gridengine_read_queue,
    .has_inexact_times = true,
    .read_capacity = gridengine_read_capacity,
    .set_hold = gridengine_set_hold,
    .control = &gridengine_priority_control,
    .marks = &marks,
    .directives = &directives,
};
