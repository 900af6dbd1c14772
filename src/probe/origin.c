#include "probe/origin.h"

#include "probe/files.h"

#include <string.h>

#define LONGEST_UNJUDGED_MS (10 * MINUTE * 1000)
#define YOUNG_MS 500 /* until then it may yet change its owner */

bool is_step_daemon_name(const char *command)
{
    return g_str_equal(command, "slurmstepd") || g_str_equal(command, "sge_shepherd");
}

static bool may_start_jobs(const struct node_processes *survey, const char *command)
{
    static const char *const daemons[] = { "slurmd", "pbs_mom", "sge_execd", "sbatchd", "res", NULL };

    return g_strv_contains(daemons, command) || (survey->adopts_logins && g_str_has_prefix(command, "sshd"));
}

bool origin_adopts_logins(const char *root)
{
    g_autofree char *folder = g_strconcat(root, "/etc/pam.d", NULL);
    g_autoptr(GPtrArray) names = folder_names(folder, "");

    for (size_t i = 0; i < names->len; i++) {
        g_autofree char *text = file_text("%s/%s", folder, (char *)names->pdata[i]);
        if (text && strstr(text, "pam_slurm_adopt"))
            return true;
    }
    return false;
}

struct origin origin_of_child(const struct resident *parent)
{
    /* The first process is given every orphan. */
    bool says_nothing = parent->pid == 1 || (parent->may_start_jobs && parent->origin.tie == TIE_OUTSIDE);

    return says_nothing ? origin_of(TIE_UNKNOWN) : parent->origin;
}

static struct origin in_job(struct job_key job, bool is_firm)
{
    return (struct origin){ TIE_JOB, { job.number, job.task, job.scheduler }, is_firm };
}

static bool is_definite(struct job_key key)
{
    return is_known(key.number) && !key.is_vague;
}

static struct job_key read_cgroups(const struct node_processes *survey, pid_t pid)
{
    g_autofree char *text = file_text("%s/proc/%d/cgroup", survey->root, pid);
    struct job_key key = NO_JOB;

    for (char *rest = text, *line; !names_a_job(key) && (line = strsep(&rest, "\n"));)
        if (strchr(line, '/') && !g_str_has_suffix(line, ":/"))
            key = job_in_cgroup(strchr(line, '/'));
    return key;
}

/* Reading this takes a lock that a process which waits for a file server may hold for ever. */
static char *read_from_memory(const struct node_processes *survey, const struct resident *resident,
                              const char *name)
{
    return resident->stat.is_waiting ? NULL : file_text("%s/proc/%d/%s", survey->root, resident->pid, name);
}

static struct origin judge_step_daemon(const struct node_processes *survey, const struct resident *resident)
{
    g_autofree char *title = read_from_memory(survey, resident, "cmdline");
    struct job_key job = job_in_title(title);

    if (is_known(job.number))
        return in_job(job, true);
    return resident->origin.tie == TIE_JOB ? resident->origin : origin_of(TIE_SOME_JOB);
}

/* A shepherd works in its job's spool folder. */
static void note_shepherd(const struct node_processes *survey, struct resident *shepherd)
{
    shepherd->job_group = file_number("%s/proc/%d/cwd/addgrpid", survey->root, shepherd->pid);
    if (shepherd->job_group > 0)
        g_hash_table_insert(survey->shepherds, GUINT_TO_POINTER(shepherd->job_group),
                            GINT_TO_POINTER(shepherd->pid));
}

static const struct resident *find_shepherd(const struct node_processes *survey, const char *status)
{
    const char *groups = line_after(status, "Groups:\t");

    for (int64_t group; groups && scan_count(&groups, &group); scan_char(&groups, ' ')) {
        const struct resident *shepherd = node_processes_find(
            survey, GPOINTER_TO_INT(g_hash_table_lookup(survey->shepherds, GUINT_TO_POINTER(group))));
        if (shepherd && shepherd->job_group == group)
            return shepherd;
    }
    return NULL;
}

/* The job that it descends from or did when it was last judged, else that of its session or group. */
static const struct origin *inherited_job(const struct node_processes *survey,
                                          const struct resident *resident, const char *status)
{
    const struct resident *kin[] = { node_processes_find(survey, resident->stat.parent), resident,
                                     node_processes_find(survey, resident->stat.session),
                                     find_shepherd(survey, status) };

    for (size_t i = 0; i < G_N_ELEMENTS(kin); i++)
        if (kin[i] && kin[i]->pid != 1 && kin[i]->origin.tie == TIE_JOB)
            return &kin[i]->origin;
    return NULL;
}

/* It has no mark of any job. A service has an environment, or is root's; a job's orphan may have shed its
 * own. */
static struct origin judge_unmarked(const struct resident *resident, const struct resident *parent,
                                    const char *environment)
{
    if (resident->stat.parent == 0)
        return origin_of(TIE_OUTSIDE);
    if (parent && parent->pid != 1)
        return origin_of_child(parent);
    if (resident->origin.tie != TIE_UNKNOWN)
        return resident->origin;
    return origin_of(parent && (resident->uid == 0 || (environment && *environment)) ? TIE_OUTSIDE
                                                                                     : TIE_UNKNOWN);
}

static struct origin judge(const struct node_processes *survey, const struct resident *resident,
                           const char *status)
{
    struct job_key placed = read_cgroups(survey, resident->pid);

    if (is_definite(placed))
        return in_job(placed, true);
    if (resident->is_step_daemon)
        return judge_step_daemon(survey, resident);
    /* Ancestry comes first, since launchers copy the first node's environment to the others. */
    const struct origin *inherited = inherited_job(survey, resident, status);
    const struct resident *parent = node_processes_find(survey, resident->stat.parent);
    g_autofree char *environment = inherited ? NULL : read_from_memory(survey, resident, "environ");
    struct job_key said = inherited ? inherited->job : job_in_environment(environment, survey->host);

    if (placed.is_vague) {
        bool fits =
            said.scheduler == placed.scheduler && (!is_known(placed.number) || said.number == placed.number);
        return fits ? in_job(said, inherited ? inherited->is_firm : true) : origin_of(TIE_SOME_JOB);
    }
    if (inherited)
        return *inherited;
    if (is_definite(said))
        return in_job(said, parent && (parent->is_step_daemon || parent->may_start_jobs));
    struct origin origin = judge_unmarked(resident, parent, environment);
    return said.is_vague && origin.tie == TIE_OUTSIDE ? origin_of(TIE_UNKNOWN) : origin;
}

void origin_judge(const struct node_processes *survey, struct resident *resident)
{
    g_autofree char *status = file_text("%s/proc/%d/status", survey->root, resident->pid);
    int64_t age_ms = MAX(0, survey->now_ms - resident->stat.start_ticks * 1000 / survey->ticks_per_second);

    /* A process can join a job after it starts, so only a job's own are settled. */
    resident->judge_at_ms = survey->now_ms + MIN(4 * age_ms, LONGEST_UNJUDGED_MS);
    if (!is_known(line_number(status, "Uid:")))
        return;
    resident->uid = line_number(status, "Uid:");
    resident->gid = MAX(0, line_number(status, "Gid:"));
    /* Anybody can take such a name. */
    resident->is_step_daemon = resident->uid == 0 && is_step_daemon_name(resident->stat.command);
    resident->may_start_jobs = resident->uid == 0 && may_start_jobs(survey, resident->stat.command);
    resident->origin = judge(survey, resident, status);
    if (resident->is_step_daemon && g_str_equal(resident->stat.command, "sge_shepherd"))
        note_shepherd(survey, resident);
    /* A shepherd's title names no task, so its job is known only from what it starts. */
    struct resident *parent = node_processes_find(survey, resident->stat.parent);
    if (parent && parent->job_group > 0 && resident->origin.tie == TIE_JOB)
        parent->origin = resident->origin;
    if (resident->origin.is_firm && age_ms > YOUNG_MS)
        resident->judge_at_ms = INT64_MAX;
}
