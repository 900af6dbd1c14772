#include "probe/target.h"

#include "probe/files.h"

#include <string.h>

#define SLUID_DIGITS "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
#define SLUID_LENGTH 14

/* What tells one job from another, whatever stands around it. */
struct job_key {
    int64_t number, task;
};

/* Reads 12, 12[3] or, with `task_mark` '.', 12.3 */
static bool scan_key(const char **cursor, char task_mark, struct job_key *key)
{
    key->task = UNKNOWN;
    if (!scan_count(cursor, &key->number))
        return false;
    const char *after = *cursor;
    if (scan_char(&after, task_mark) && scan_count(&after, &key->task)) {
        scan_char(&after, ']');
        *cursor = after;
    }
    return true;
}

static struct job_key key_of(const char *id, char task_mark)
{
    struct job_key key = { UNKNOWN, UNKNOWN };

    if (id)
        scan_key(&id, task_mark, &key);
    return key;
}

static enum claim compare(struct job_key ours, struct job_key found)
{
    if (!is_known(found.number))
        return CLAIM_NONE;
    return ours.number == found.number && ours.task == found.task ? CLAIM_OURS : CLAIM_OTHER;
}

static enum claim slurm_folder(struct job_key ours, const char *above, const char *name)
{
    if (!strstr(above, "slurm"))
        return CLAIM_NONE;
    if (g_str_has_prefix(name, "job_"))
        return compare(ours, key_of(name + strlen("job_"), '['));
    bool is_sluid = name[0] == 's' && strlen(name) == SLUID_LENGTH && strspn(name + 1, SLUID_DIGITS) == 13;
    return is_sluid ? CLAIM_MAYBE : CLAIM_NONE;
}

static enum claim slurm_environment(struct job_key ours, const char *environment)
{
    return compare(ours, (struct job_key){ line_number(environment, "SLURM_JOB_ID="), UNKNOWN });
}

static enum claim pbs_folder(struct job_key ours, const char *above, const char *name)
{
    struct job_key found;

    if ((!strstr(above, "pbs") && !strstr(above, "torque")) || !scan_key(&name, '[', &found) ||
        (*name && *name != '.'))
        return CLAIM_NONE;
    if (g_str_has_suffix(name, ".orphan") || found.number != ours.number)
        return CLAIM_OTHER;
    /* Under cgroup v2, the 2 of 123.2 is not the array index as qstat shows it. */
    bool has_number_suffix = name[0] == '.' && name[1] && !name[1 + strspn(name + 1, "0123456789")];
    return has_number_suffix ? CLAIM_MAYBE : compare(ours, found);
}

static enum claim pbs_environment(struct job_key ours, const char *environment)
{
    return compare(ours, key_of(line_after(environment, "PBS_JOBID="), '['));
}

/* A job that is no array is task 1 to some parts of Grid Engine, and has no task to others. */
static enum claim compare_gridengine(struct job_key ours, struct job_key found)
{
    if (!is_known(ours.task) && found.task <= 1)
        found.task = UNKNOWN;
    return compare(ours, found);
}

/* UGE/12.3, ocs6444.12.3.scope or ocs6444-jobs-12.3.slice */
static enum claim gridengine_folder(struct job_key ours, const char *above, const char *name)
{
    const char *parallel = strstr(name, "-jobs-"), *id = NULL;

    if (g_str_has_suffix(above, "/UGE") || g_str_has_suffix(above, "/AGE"))
        id = name;
    else if (g_str_has_suffix(above, "-jobs.slice") && parallel)
        id = parallel + strlen("-jobs-");
    else if (g_str_has_suffix(above, "-jobs.slice") && strchr(name, '.'))
        id = strchr(name, '.') + 1;
    return compare_gridengine(ours, key_of(id, '.'));
}

static enum claim gridengine_environment(struct job_key ours, const char *environment)
{
    return compare_gridengine(ours, (struct job_key){ line_number(environment, "JOB_ID="),
                                                      line_number(environment, "SGE_TASK_ID=") });
}

static enum claim lsf_folder(struct job_key ours, const char *above, const char *name)
{
    if (!strstr(above, "lsf") || !g_str_has_prefix(name, "job."))
        return CLAIM_NONE;
    return compare(ours, key_of(name + strlen("job."), '['));
}

static enum claim lsf_environment(struct job_key ours, const char *environment)
{
    int64_t index = line_number(environment, "LSB_JOBINDEX=");

    return compare(ours, (struct job_key){ line_number(environment, "LSB_JOBID="), index ? index : UNKNOWN });
}

static const struct marks {
    const char *scheduler;
    char task_mark;
    enum claim (*folder)(struct job_key ours, const char *above, const char *name);
    enum claim (*environment)(struct job_key ours, const char *environment);
    const char *title;         /* what stands before the job's id */
    const char *node_variable; /* where several of the scheduler's nodes can share a machine */
} all_marks[] = {
    { "slurm", '[', slurm_folder, slurm_environment, "slurmstepd: [", "SLURMD_NODENAME=" },
    { "pbs", '[', pbs_folder, pbs_environment },
    { "torque", '[', pbs_folder, pbs_environment },
    { "gridengine", '.', gridengine_folder, gridengine_environment },
    { "lsf", '[', lsf_folder, lsf_environment },
};

static const struct marks *marks_of(const char *scheduler)
{
    for (size_t i = 0; i < G_N_ELEMENTS(all_marks); i++)
        if (g_strcmp0(all_marks[i].scheduler, scheduler) == 0)
            return &all_marks[i];
    return NULL;
}

bool target_knows_scheduler(const char *scheduler)
{
    return marks_of(scheduler) != NULL;
}

enum claim target_claims_cgroup(const struct target *target, const char *path, size_t *job_length)
{
    const struct marks *marks = marks_of(target->scheduler);
    struct job_key ours = key_of(target->job_id, marks->task_mark);

    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *above = g_strndup(path, slash - path);
        g_autofree char *name = g_strndup(slash + 1, strcspn(slash + 1, "/"));
        enum claim claim = marks->folder(ours, above, name);
        *job_length = strlen(above) + 1 + strlen(name);
        /* A path that climbs out of our cgroup namespace is on another node of the same machine. */
        if (claim != CLAIM_NONE)
            return g_str_has_prefix(path, "/..") ? CLAIM_OTHER : claim;
    }
    return CLAIM_NONE;
}

enum claim target_claims_environment(const struct target *target, const char *environment,
                                     enum claim launcher)
{
    const struct marks *marks = marks_of(target->scheduler);
    g_autofree char *node = marks->node_variable ? line_text(environment, marks->node_variable) : NULL;

    if (node && target->node && strcmp(node, target->node) != 0)
        return CLAIM_OTHER;
    /* Every component of a heterogeneous job has the first one's id in its environment. */
    if (launcher != CLAIM_NONE)
        return launcher;
    return marks->environment(key_of(target->job_id, marks->task_mark), environment);
}

enum claim target_claims_title(const struct target *target, const char *title)
{
    const struct marks *marks = marks_of(target->scheduler);

    if (!marks->title)
        return CLAIM_NONE;
    return compare(key_of(target->job_id, marks->task_mark), key_of(line_after(title, marks->title), '['));
}
