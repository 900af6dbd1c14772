#include "probe/target.h"

#include "model/proc.h"
#include "probe/files.h"

#include <inttypes.h>
#include <string.h>

#define SLUID_DIGITS "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
#define SLUID_LENGTH 14

/* Reads 12, 12[3] or, with `task_mark` '.', 12.3 */
static bool scan_key(const char **cursor, char task_mark, struct job_key *key)
{
    *key = NO_JOB;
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
    struct job_key key = NO_JOB;

    if (id)
        scan_key(&id, task_mark, &key);
    return key;
}

static struct job_key slurm_folder(const char *above, const char *name)
{
    if (!strstr(above, "slurm"))
        return NO_JOB;
    if (g_str_has_prefix(name, "job_"))
        return key_of(name + strlen("job_"), '[');
    bool is_sluid = name[0] == 's' && strlen(name) == SLUID_LENGTH && strspn(name + 1, SLUID_DIGITS) == 13;
    return (struct job_key){ UNKNOWN, UNKNOWN, .is_vague = is_sluid };
}

static struct job_key slurm_environment(const char *environment)
{
    return (struct job_key){ line_number(environment, "SLURM_JOB_ID="), UNKNOWN };
}

static struct job_key pbs_folder(const char *above, const char *name)
{
    struct job_key found;

    if ((!strstr(above, "pbs") && !strstr(above, "torque")) || !scan_key(&name, '[', &found) ||
        (*name && *name != '.'))
        return NO_JOB;
    found.has_ended = g_str_has_suffix(name, ".orphan");
    /* Under cgroup v2, the 2 of 123.2 is not the array index as qstat shows it. */
    found.is_vague = name[0] == '.' && name[1] && !name[1 + strspn(name + 1, "0123456789")];
    return found;
}

static struct job_key pbs_environment(const char *environment)
{
    return key_of(line_after(environment, "PBS_JOBID="), '[');
}

/* UGE/12.3, ocs6444.12.3.scope or ocs6444-jobs-12.3.slice */
static struct job_key gridengine_folder(const char *above, const char *name)
{
    const char *parallel = strstr(name, "-jobs-"), *id = NULL;

    if (g_str_has_suffix(above, "/UGE") || g_str_has_suffix(above, "/AGE"))
        id = name;
    else if (g_str_has_suffix(above, "-jobs.slice") && parallel)
        id = parallel + strlen("-jobs-");
    else if (g_str_has_suffix(above, "-jobs.slice") && strchr(name, '.'))
        id = strchr(name, '.') + 1;
    return key_of(id, '.');
}

static struct job_key gridengine_environment(const char *environment)
{
    return (struct job_key){ line_number(environment, "JOB_ID="), line_number(environment, "SGE_TASK_ID=") };
}

static struct job_key lsf_folder(const char *above, const char *name)
{
    return strstr(above, "lsf") && g_str_has_prefix(name, "job.") ? key_of(name + strlen("job."), '[')
                                                                  : NO_JOB;
}

static struct job_key lsf_environment(const char *environment)
{
    int64_t index = line_number(environment, "LSB_JOBINDEX=");

    return (struct job_key){ line_number(environment, "LSB_JOBID="), index ? index : UNKNOWN };
}

static const struct marks {
    const char *scheduler;
    char task_mark;
    bool has_lone_task; /* a job that is no array is task 1 to some of its parts, and has none to others */
    struct job_key (*folder)(const char *above, const char *name);
    struct job_key (*environment)(const char *environment);
    const char *title;         /* what stands before the job's id */
    const char *node_variable; /* where several of the scheduler's nodes can share a machine */
    const char *proof;         /* a second variable, where other programs use the name of the first */
} all_marks[] = {
    { "slurm", '[', false, slurm_folder, slurm_environment, "slurmstepd: [", "SLURMD_NODENAME=" },
    { "pbs", '[', false, pbs_folder, pbs_environment },
    { "torque", '[', false, pbs_folder, pbs_environment },
    { "gridengine", '.', true, gridengine_folder, gridengine_environment, .proof = "SGE_TASK_ID=" },
    { "lsf", '[', false, lsf_folder, lsf_environment },
    { 0 },
};

static const struct marks *marks_of(const char *scheduler)
{
    for (const struct marks *marks = all_marks; marks->scheduler; marks++)
        if (g_strcmp0(marks->scheduler, scheduler) == 0)
            return marks;
    return NULL;
}

bool target_knows_scheduler(const char *scheduler)
{
    return marks_of(scheduler) != NULL;
}

static enum claim compare(const struct target *target, struct job_key found)
{
    const struct marks *marks = marks_of(target->scheduler);
    struct job_key ours = key_of(target->job_id, marks->task_mark);

    if (!is_known(found.number))
        return found.is_vague ? CLAIM_MAYBE : CLAIM_NONE;
    if (found.has_ended || found.number != ours.number)
        return CLAIM_OTHER;
    if (found.is_vague)
        return CLAIM_MAYBE;
    bool is_lone = marks->has_lone_task && !is_known(ours.task) && found.task <= 1;
    return is_lone || ours.task == found.task ? CLAIM_OURS : CLAIM_OTHER;
}

static struct job_key key_in_path(const struct marks *marks, const char *path, size_t *job_length)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *above = g_strndup(path, slash - path);
        g_autofree char *name = g_strndup(slash + 1, strcspn(slash + 1, "/"));
        struct job_key key = marks->folder(above, name);
        *job_length = strlen(above) + 1 + strlen(name);
        if (names_a_job(key))
            return key;
    }
    return NO_JOB;
}

/* A path that climbs out of our cgroup namespace is on another node of the same machine. */
static bool is_elsewhere(const char *path)
{
    return g_str_has_prefix(path, "/..");
}

enum claim target_claims_cgroup(const struct target *target, const char *path, size_t *job_length)
{
    enum claim claim = compare(target, key_in_path(marks_of(target->scheduler), path, job_length));

    return claim != CLAIM_NONE && is_elsewhere(path) ? CLAIM_OTHER : claim;
}

enum claim target_claims_environment(const struct target *target, const char *environment,
                                     enum claim launcher)
{
    const struct marks *marks = marks_of(target->scheduler);
    g_autofree char *node = marks->node_variable ? line_text(environment, marks->node_variable) : NULL;

    if (node && target->node && strcmp(node, target->node) != 0)
        return CLAIM_OTHER;
    /* Every component of a heterogeneous job has the first one's id in its environment. */
    return launcher != CLAIM_NONE ? launcher : compare(target, marks->environment(environment));
}

static struct job_key key_in_title(const struct marks *marks, const char *title)
{
    return marks->title ? key_of(line_after(title, marks->title), '[') : NO_JOB;
}

enum claim target_claims_title(const struct target *target, const char *title)
{
    return compare(target, key_in_title(marks_of(target->scheduler), title));
}

static struct job_key of_scheduler(const struct marks *marks, struct job_key key)
{
    key.scheduler = marks->scheduler;
    return key;
}

struct job_key job_in_cgroup(const char *path)
{
    size_t length;

    for (const struct marks *marks = all_marks; marks->scheduler; marks++) {
        struct job_key key = is_elsewhere(path) ? NO_JOB : key_in_path(marks, path, &length);
        key.is_vague |= marks->has_lone_task && key.task == 1;
        if (names_a_job(key) && !key.has_ended)
            return of_scheduler(marks, key);
    }
    return NO_JOB;
}

struct job_key job_in_environment(const char *environment, const char *host)
{
    for (const struct marks *marks = all_marks; marks->scheduler; marks++) {
        struct job_key key = marks->environment(environment);
        if (!is_known(key.number) || (marks->proof && !line_after(environment, marks->proof)))
            continue;
        g_autofree char *node = marks->node_variable ? line_text(environment, marks->node_variable) : NULL;
        g_autofree char *said = host_key(node ? node : ""), *own = host_key(host);
        key.is_vague = marks->node_variable && !g_str_equal(said, own);
        return of_scheduler(marks, key);
    }
    return NO_JOB;
}

struct job_key job_in_title(const char *title)
{
    for (const struct marks *marks = all_marks; marks->scheduler; marks++) {
        struct job_key key = key_in_title(marks, title);
        if (is_known(key.number))
            return of_scheduler(marks, key);
    }
    return NO_JOB;
}

char *job_key_text(struct job_key key)
{
    const char *format = !is_known(key.task)                         ? "%" PRId64
                         : marks_of(key.scheduler)->task_mark == '.' ? "%" PRId64 ".%" PRId64
                                                                     : "%" PRId64 "[%" PRId64 "]";

    return g_strdup_printf(format, key.number, key.task);
}
