#include "probe/job_processes.h"

#include "probe/files.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A process can join a job after it starts: daemons fork first, and pbs_attach comes when it likes. */
#define LONGEST_RECHECK_MS (10 * MINUTE * 1000)
#define SETTLED INT64_MAX

struct job_processes *job_processes_new(const struct target *target)
{
    struct job_processes *job = g_new(struct job_processes, 1);

    *job = (struct job_processes){
        .target = target,
        .cgroups = cgroups_new(target),
        .processes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)process_free),
        .followed = g_ptr_array_new(),
        .sessions = g_hash_table_new(NULL, NULL),
        .group = UNKNOWN,
        .last_pid = UNKNOWN,
        .ticks_per_second = sysconf(_SC_CLK_TCK),
    };
    if (target->session > 0)
        g_hash_table_add(job->sessions, GINT_TO_POINTER(target->session));
    return job;
}

void job_processes_free(struct job_processes *job)
{
    cgroups_free(job->cgroups);
    g_hash_table_unref(job->processes);
    g_ptr_array_unref(job->followed);
    g_hash_table_unref(job->sessions);
    g_free(job->visible_gpus);
    g_free(job);
}

static bool belongs_to_user(const struct job_processes *job, pid_t pid)
{
    g_autofree char *path = g_strdup_printf("%s/proc/%d", job->target->root, pid);
    struct stat status;

    return stat(path, &status) == 0 && status.st_uid == job->target->uid;
}

/* `corehour job` inside a job script is not the job's work, but what `corehour run` starts is. */
static bool is_viewer(const struct job_processes *job, const struct process *process)
{
    if (!g_str_has_prefix(process->stat.command, "corehour"))
        return false;
    g_autofree char *words = file_text("%s/proc/%d/cmdline", job->target->root, process->pid);
    const char *job_word = line_after(words, "job\n");
    const char *run_word = line_after(words, "run\n");
    return job_word && (!run_word || job_word < run_word);
}

static bool has_group(const struct job_processes *job, pid_t pid)
{
    if (!is_known(job->group))
        return false;
    g_autofree char *status = file_text("%s/proc/%d/status", job->target->root, pid);
    const char *groups = line_after(status, "Groups:\t");
    for (int64_t group; groups && scan_count(&groups, &group); scan_char(&groups, ' '))
        if (group == job->group)
            return true;
    return false;
}

/* Notes what the job's oldest process tells about the others. */
static void learn_from(struct job_processes *job, const char *environment)
{
    static const char *const gpu_lists[] = { "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=" };
    g_autofree char *spool = is_known(job->group) ? NULL : line_text(environment, "SGE_JOB_SPOOL_DIR=");

    if (spool)
        job->group = file_number("%s%s/addgrpid", job->target->root, spool);
    for (size_t i = 0; !job->visible_gpus && i < G_N_ELEMENTS(gpu_lists); i++)
        job->visible_gpus = line_text(environment, gpu_lists[i]);
}

/* Classifies a step daemon, or a process whose folder in /proc is not the job owner's. */
static enum role classify_others(struct job_processes *job, struct process *process)
{
    g_autofree char *title = has_step_title(process->stat.command)
                                 ? file_text("%s/proc/%d/cmdline", job->target->root, process->pid)
                                 : NULL;
    const struct process *parent = job_processes_find(job, process->stat.parent);

    if (title) {
        process->title = target_judge_title(job->target, title);
        cgroups_find_job(job->cgroups, process->pid, process->title);
        return ROLE_FOREIGN;
    }
    /* A set-uid program, or one that has made itself undumpable, has its parent's role. */
    return parent && parent->role >= ROLE_OBSERVER ? parent->role : ROLE_FOREIGN;
}

/*
 * Classifies a process of the job's owner: by its cgroups, else its parent, else its environment, session or
 * group.
 */
static enum role classify_own(struct job_processes *job, struct process *process)
{
    const struct process *parent = job_processes_find(job, process->stat.parent);
    g_autofree char *environment = file_text("%s/proc/%d/environ", job->target->root, process->pid);
    enum named_job by_environment =
        target_judge_environment(job->target, environment, parent ? parent->title : NAMES_NO_JOB);
    bool is_self = process->pid == job->target->self;
    bool observes = is_self || line_after(environment, OBSERVER_VARIABLE "=") || is_viewer(job, process) ||
                    (parent && parent->role == ROLE_OBSERVER);
    enum named_job by_cgroup = cgroups_find_job(job->cgroups, process->pid, by_environment);
    bool has_jobs_environment = !observes || (is_self && job->target->has_own_step);

    if (is_self)
        job->own_job = by_cgroup;
    if (by_environment == NAMES_TARGET && by_cgroup != NAMES_OTHER_JOB && has_jobs_environment)
        learn_from(job, environment);
    if (observes) {
        process->is_charged = cgroups_count(job->cgroups, process->pid);
        return ROLE_OBSERVER;
    }
    if (by_cgroup != NAMES_NO_JOB)
        return by_cgroup == NAMES_TARGET ? ROLE_MEMBER : ROLE_FOREIGN;
    /* Ancestry comes first, since launchers copy the first node's environment to the others. */
    if (parent && parent->role == ROLE_MEMBER)
        return ROLE_MEMBER;
    if (by_environment == NAMES_OTHER_JOB || (parent && parent->of_other_job)) {
        process->of_other_job = true;
        return ROLE_FOREIGN;
    }
    bool in_session = g_hash_table_contains(job->sessions, GINT_TO_POINTER(process->stat.session));
    if (by_environment == NAMES_TARGET || in_session || has_group(job, process->pid))
        return ROLE_MEMBER;
    return ROLE_STRAY;
}

static void follow(struct job_processes *job, struct process *process, int64_t now_ms)
{
    /* Nothing has been counted yet, so the process's first reading must bring all that it has used. */
    process->stat.own_ticks = process->stat.children_ticks = 0;
    process->is_late = job_processes_age_ms(job, process, now_ms) > now_ms - job->updated_ms + 1000;
    g_ptr_array_add(job->followed, process);
}

static enum role find_role(struct job_processes *job, struct process *process)
{
    const struct target *target = job->target;

    if (!target->scheduler) {
        const struct process *parent = job_processes_find(job, process->stat.parent);
        bool descends = process->stat.parent == target->self || (parent && parent->role == ROLE_MEMBER);
        return descends ? ROLE_MEMBER : ROLE_FOREIGN;
    }
    if (process->pid == target->self ||
        (belongs_to_user(job, process->pid) && !has_step_title(process->stat.command)))
        return classify_own(job, process);
    return classify_others(job, process);
}

static void classify(struct job_processes *job, struct process *process, int64_t now_ms)
{
    enum role before = process->role;
    int64_t age_ms = job_processes_age_ms(job, process, now_ms);

    if (process->stat.is_kernel_thread) {
        process->classify_at_ms = SETTLED;
        return;
    }
    process->role = find_role(job, process);
    /* A young member may yet turn out to be a viewer, once it has run its program. */
    bool is_settled = process->role == ROLE_OBSERVER || (process->role == ROLE_MEMBER && age_ms > 500);
    process->classify_at_ms = is_settled ? SETTLED : now_ms + MIN(4 * age_ms, LONGEST_RECHECK_MS);
    if (process->role == ROLE_MEMBER && process->stat.session == process->pid)
        g_hash_table_add(job->sessions, GINT_TO_POINTER(process->pid));

    if (before == ROLE_FOREIGN && process->role != ROLE_FOREIGN) {
        follow(job, process, now_ms);
    } else if (before != ROLE_FOREIGN && process->role == ROLE_FOREIGN) {
        g_ptr_array_remove(job->followed, process);
        process_release(process);
    }
}

static int by_start(const void *left, const void *right)
{
    const struct process *a = *(struct process *const *)left, *b = *(struct process *const *)right;

    if (a->stat.start_ticks != b->stat.start_ticks)
        return compare_integers(a->stat.start_ticks, b->stat.start_ticks);
    return a->pid - b->pid;
}

static gboolean is_unlisted(G_GNUC_UNUSED void *pid, void *value, void *listing)
{
    const struct process *process = value;

    return process->role == ROLE_FOREIGN && process->listing != GPOINTER_TO_UINT(listing);
}

/*
 * Adds the new processes in /proc, and drops the foreign ones that have gone. That is the costly part on a
 * large node, so it is skipped while the kernel has given out no new pid.
 */
static void list_processes(struct job_processes *job)
{
    g_autofree char *load = file_text("%s/proc/loadavg", job->target->root);
    g_autofree char *path = g_strconcat(job->target->root, "/proc", NULL);
    int64_t last_pid = line_number(load ? strrchr(load, ' ') : NULL, "");
    int64_t pid;

    if (is_known(last_pid) && last_pid == job->last_pid)
        return;
    DIR *folder = opendir(path);
    if (!folder)
        return;
    job->last_pid = last_pid;
    job->listing++;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!parse_count(entry->d_name, &pid))
            continue;
        struct process *process = job_processes_find(job, (pid_t)pid);
        if (!process) {
            struct process_stat stat;
            int file = -1;
            bool is_there = stat_read(&file, job->target->root, (pid_t)pid, &stat);
            close_kept_file(&file);
            if (!is_there)
                continue;
            process = process_new((pid_t)pid, &stat);
            g_hash_table_insert(job->processes, GINT_TO_POINTER(pid), process);
            job->classify_at_ms = 0;
        }
        process->listing = job->listing;
    }
    closedir(folder);
    g_hash_table_foreach_remove(job->processes, is_unlisted, GUINT_TO_POINTER(job->listing));
}

/* Reads a foreign process again. Its name and parent may have changed, or its pid have gone to another. */
static void look_again(const struct job_processes *job, struct process *process)
{
    process->stat.start_ticks = UNKNOWN;
    if (!process_read_stat(process, job->target->root, &process->stat))
        process->stat.start_ticks = 0;
    process_release(process);
}

static void classify_due(struct job_processes *job, int64_t now_ms)
{
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    struct process *process;
    GHashTableIter all;

    job->classify_at_ms = SETTLED;
    g_hash_table_iter_init(&all, job->processes);
    while (g_hash_table_iter_next(&all, NULL, (void **)&process)) {
        if (process->classify_at_ms > now_ms) {
            job->classify_at_ms = MIN(job->classify_at_ms, process->classify_at_ms);
            continue;
        }
        if (process->role == ROLE_FOREIGN && process->classify_at_ms > 0)
            look_again(job, process);
        g_ptr_array_add(due, process);
    }
    g_ptr_array_sort(due, by_start);
    for (size_t i = 0; i < due->len; i++) {
        process = due->pdata[i];
        classify(job, process, now_ms);
        job->classify_at_ms = MIN(job->classify_at_ms, process->classify_at_ms);
    }
    g_ptr_array_sort(job->followed, by_start);
}

void job_processes_update(struct job_processes *job, int64_t now_ms)
{
    if (!job->node_by_pid) {
        list_processes(job);
        if (job->classify_at_ms <= now_ms)
            classify_due(job, now_ms);
    }
    job->updated_ms = now_ms;
}

void job_processes_add_member(struct job_processes *job, pid_t pid, const struct process_stat *stat,
                              int64_t now_ms)
{
    struct process *process = job_processes_find(job, pid);

    if (!process) {
        process = process_new(pid, stat);
        process->role = ROLE_MEMBER;
        g_hash_table_insert(job->processes, GINT_TO_POINTER(pid), process);
        follow(job, process, now_ms);
        if (!cgroups_are_found(job->cgroups))
            cgroups_find_job(job->cgroups, pid, NAMES_TARGET);
    }
    /* A process that has the pid of an earlier member is added once that member is forgotten. */
    if (process->stat.start_ticks == stat->start_ticks)
        process->shared_stat = stat;
}

void job_processes_forget_gone(struct job_processes *job)
{
    size_t kept = 0;

    for (size_t i = 0; i < job->followed->len; i++) {
        struct process *process = job->followed->pdata[i];
        if (process->is_gone)
            g_hash_table_remove(job->processes, GINT_TO_POINTER(process->pid));
        else
            job->followed->pdata[kept++] = process;
    }
    g_ptr_array_set_size(job->followed, (int)kept);
}
