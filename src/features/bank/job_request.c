#include "features/bank/job_request.h"

#include "base/users.h"
#include "model/job_id.h"

const struct parameter job_name_parameters[] = {
    { JOB_ID_PARAMETER, .is_required = true },
    { JOB_CLUSTER_PARAMETER },
    { JOB_START_PARAMETER },
    { 0 },
};

const struct parameter job_description_parameters[] = {
    { "user", "NAME", "whose job it is" },
    { "group", "NAME", "its Unix group, by name or number" },
    { "project", "NAME", "the project that it names" },
    { "partition", "NAME", "its partition or queue" },
    { "qos", "NAME", "its quality of service" },
    { "cores", "N", "cores in all (default 1)", .type = PARAMETER_COUNT },
    { "gpus", "N", "GPUs in all", .type = PARAMETER_COUNT },
    { "nodes", "N", "nodes (default 1)", .type = PARAMETER_COUNT },
    { "nodelist", "NODES", "the nodes that it asks for or has" },
    { "mem", "SIZE", "memory in all, such as 4G" }, /* text, since an empty one counts as none */
    { "time", "H:MM:SS", "its time limit", .type = PARAMETER_DURATION },
    { 0 },
};

bool job_request_read_name(const struct request *request, struct run *job, GError **error)
{
    const char *text = params_text(request->params, "job");
    struct job_id id;

    run_init(job);
    job->state = STATE_RUNNING;
    job->cluster = cluster_of_request(request);
    job->start = params_number(request->params, "start", UNKNOWN);
    if (!text)
        return true;
    if (!job_id_parse(text, DOT_IS_TASK, &id) || id.form == ID_RANGE)
        return fail(error, ERROR_USAGE, "\"%s\" is not a job id such as 12 or 12_3", text);
    job->job = id.job;
    job->task = id.task;
    job->id_form = id.form;
    return true;
}

/* Slurm's job_submit knows a group only by its number. */
static const char *group_name(const char *group)
{
    int64_t gid;

    if (!group || !parse_count(group, &gid))
        return group;
    g_autofree char *name = group_name_of(gid);
    return name ? g_intern_string(name) : group;
}

bool job_request_read(const struct request *request, struct run *job, GError **error)
{
    const params_t *params = request->params;
    const char *memory = params_text(params, "mem");

    if (!job_request_read_name(request, job, error))
        return false;
    if (memory && !parse_size(memory, MIB, &job->memory))
        return fail(error, ERROR_USAGE, "mem: \"%s\" is not a size such as 500M or 4G", memory);
    job->user = params_text(params, "user");
    job->group = group_name(params_text(params, "group"));
    job->project = params_text(params, "project");
    job->partition = params_text(params, "partition");
    job->qos = params_text(params, "qos");
    job->hosts = params_text(params, "nodelist");
    job->cores = params_number(params, "cores", 1);
    job->gpus = params_number(params, "gpus", UNKNOWN);
    job->nodes = params_number(params, "nodes", 1);
    job->limit = params_number(params, "time", UNKNOWN);
    return true;
}
