#include "probe/job_processes.h"

#include "probe/files.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A process can join a job after it starts: daemons fork first, and pbs_attach comes when it likes. */
#define LONGEST_UNJUDGED_MS (10 * MINUTE * 1000)
#define SETTLED INT64_MAX

struct job_processes *job_processes_new(const struct target *target)
{
    struct job_processes *job_processes = g_new(struct job_processes, 1);

    *job_processes = (struct job_processes){
        target,
        cgroups_new(target),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)process_free),
        g_ptr_array_new(),
        g_hash_table_new(NULL, NULL),
        .group = UNKNOWN,
        .last_pid = UNKNOWN,
        .ticks_per_second = sysconf(_SC_CLK_TCK),
    };
    if (target->session > 0)
        g_hash_table_add(job_processes->sessions, GINT_TO_POINTER(target->session));
    return job_processes;
}

void job_processes_free(struct job_processes *job_processes)
{
    cgroups_free(job_processes->cgroups);
    g_hash_table_unref(job_processes->processes);
    g_ptr_array_unref(job_processes->followed);
    g_hash_table_unref(job_processes->sessions);
    g_free(job_processes->visible_gpus);
    g_free(job_processes);
}

static bool belongs_to_user(const struct job_processes *job_processes, pid_t pid)
{
    g_autofree char *path = g_strdup_printf("%s/proc/%d", job_processes->target->root, pid);
    struct stat status;

    return stat(path, &status) == 0 && status.st_uid == job_processes->target->uid;
}

/* `corehour job` inside a job script is not the job's work, but what `corehour run` starts is. */
static bool is_viewer(const struct job_processes *job_processes, const struct process *process)
{
    if (!g_str_has_prefix(process->stat.command, "corehour"))
        return false;
    g_autofree char *words = file_text("%s/proc/%d/cmdline", job_processes->target->root, process->pid);
    const char *job = line_after(words, "job\n"), *run = line_after(words, "run\n");
    return job && (!run || job < run);
}

static bool has_group(const struct job_processes *job_processes, pid_t pid)
{
    if (!is_known(job_processes->group))
        return false;
    g_autofree char *status = file_text("%s/proc/%d/status", job_processes->target->root, pid);
    const char *groups = line_after(status, "Groups:\t");
    for (int64_t group; groups && scan_count(&groups, &group); scan_char(&groups, ' '))
        if (group == job_processes->group)
            return true;
    return false;
}

/* Notes what the job's oldest process tells about the others. */
static void learn_from(struct job_processes *job_processes, const char *environment)
{
    static const char *const gpu_lists[] = { "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=" };
    g_autofree char *spool =
        is_known(job_processes->group) ? NULL : line_text(environment, "SGE_JOB_SPOOL_DIR=");

    if (spool)
        job_processes->group = file_number("%s%s/addgrpid", job_processes->target->root, spool);
    for (size_t i = 0; !job_processes->visible_gpus && i < G_N_ELEMENTS(gpu_lists); i++)
        job_processes->visible_gpus = line_text(environment, gpu_lists[i]);
}

static bool is_step_daemon(const struct process *process)
{
    return g_str_equal(process->stat.command, "slurmstepd");
}

static enum role judge_others(struct job_processes *job_processes, struct process *process)
{
    g_autofree char *title = is_step_daemon(process)
                                 ? file_text("%s/proc/%d/cmdline", job_processes->target->root, process->pid)
                                 : NULL;
    const struct process *parent = job_processes_find(job_processes, process->stat.parent);

    if (title) {
        process->title = target_claims_title(job_processes->target, title);
        cgroups_claim(job_processes->cgroups, process->pid, process->title);
        return ROLE_FOREIGN;
    }
    /* Such as a set-uid program, or one that has made itself undumpable. */
    return parent && parent->role >= ROLE_OBSERVER ? parent->role : ROLE_FOREIGN;
}

static enum role judge_own(struct job_processes *job_processes, struct process *process)
{
    const struct process *parent = job_processes_find(job_processes, process->stat.parent);
    g_autofree char *environment = file_text("%s/proc/%d/environ", job_processes->target->root, process->pid);
    enum claim said =
        target_claims_environment(job_processes->target, environment, parent ? parent->title : CLAIM_NONE);
    bool is_self = process->pid == job_processes->target->self;
    bool observes = is_self || line_after(environment, OBSERVER_VARIABLE "=") ||
                    is_viewer(job_processes, process) || (parent && parent->role == ROLE_OBSERVER);
    enum claim placed = cgroups_claim(job_processes->cgroups, process->pid, said);

    if (is_self)
        job_processes->own_claim = placed;
    if (said == CLAIM_OURS && placed != CLAIM_OTHER &&
        (!observes || (is_self && job_processes->target->has_own_step)))
        learn_from(job_processes, environment);
    if (observes) {
        process->is_charged = cgroups_count(job_processes->cgroups, process->pid);
        return ROLE_OBSERVER;
    }
    if (placed != CLAIM_NONE)
        return placed == CLAIM_OURS ? ROLE_MEMBER : ROLE_FOREIGN;
    /* Ancestry comes first, since launchers copy the first node's environment to the others. */
    if (parent && parent->role == ROLE_MEMBER)
        return ROLE_MEMBER;
    if (said == CLAIM_OTHER || (parent && parent->of_other_job)) {
        process->of_other_job = true;
        return ROLE_FOREIGN;
    }
    bool in_session = g_hash_table_contains(job_processes->sessions, GINT_TO_POINTER(process->stat.session));
    return said == CLAIM_OURS || in_session || has_group(job_processes, process->pid) ? ROLE_MEMBER
                                                                                      : ROLE_STRAY;
}

static void follow(struct job_processes *job_processes, struct process *process, int64_t now_ms)
{
    /* With nothing counted yet, its first reading brings all that it has used. */
    process->stat.own_ticks = process->stat.children_ticks = 0;
    process->is_late =
        job_processes_age_ms(job_processes, process, now_ms) > now_ms - job_processes->updated_ms + 1000;
    g_ptr_array_add(job_processes->followed, process);
}

static enum role judge_by_descent(const struct job_processes *job_processes, const struct process *process)
{
    const struct process *parent = job_processes_find(job_processes, process->stat.parent);

    return process->stat.parent == job_processes->target->self || (parent && parent->role == ROLE_MEMBER)
               ? ROLE_MEMBER
               : ROLE_FOREIGN;
}

static enum role judge_by_marks(struct job_processes *job_processes, struct process *process)
{
    bool is_own = process->pid == job_processes->target->self ||
                  (belongs_to_user(job_processes, process->pid) && !is_step_daemon(process));

    return is_own ? judge_own(job_processes, process) : judge_others(job_processes, process);
}

static void judge(struct job_processes *job_processes, struct process *process, int64_t now_ms)
{
    enum role before = process->role;
    int64_t age_ms = job_processes_age_ms(job_processes, process, now_ms);

    if (process->stat.is_kernel_thread) {
        process->judge_at_ms = SETTLED;
        return;
    }
    process->role = job_processes->target->scheduler ? judge_by_marks(job_processes, process)
                                                     : judge_by_descent(job_processes, process);
    /* A young member may yet turn out to be a viewer, once it has run its program. */
    bool is_settled = process->role == ROLE_OBSERVER || (process->role == ROLE_MEMBER && age_ms > 500);
    process->judge_at_ms = is_settled ? SETTLED : now_ms + MIN(4 * age_ms, LONGEST_UNJUDGED_MS);
    if (process->role == ROLE_MEMBER && process->stat.session == process->pid)
        g_hash_table_add(job_processes->sessions, GINT_TO_POINTER(process->pid));

    if (before == ROLE_FOREIGN && process->role != ROLE_FOREIGN) {
        follow(job_processes, process, now_ms);
    } else if (before != ROLE_FOREIGN && process->role == ROLE_FOREIGN) {
        g_ptr_array_remove(job_processes->followed, process);
        process_release(process);
    }
}

static int by_start(const void *left, const void *right)
{
    const struct process *a = *(struct process *const *)left, *b = *(struct process *const *)right;

    if (a->stat.start_ticks != b->stat.start_ticks)
        return a->stat.start_ticks < b->stat.start_ticks ? -1 : 1;
    return a->pid - b->pid;
}

static gboolean is_unlisted(G_GNUC_UNUSED void *pid, void *value, void *listing)
{
    const struct process *process = value;

    return process->role == ROLE_FOREIGN && process->listing != GPOINTER_TO_UINT(listing);
}

/* Listing /proc is the costly part on a large node, and is needless while no pid has been given out. */
static void list_processes(struct job_processes *job_processes)
{
    g_autofree char *load = file_text("%s/proc/loadavg", job_processes->target->root);
    g_autofree char *path = g_strconcat(job_processes->target->root, "/proc", NULL);
    int64_t last_pid = line_number(load ? strrchr(load, ' ') : NULL, ""), pid;

    if (is_known(last_pid) && last_pid == job_processes->last_pid)
        return;
    DIR *folder = opendir(path);
    if (!folder)
        return;
    job_processes->last_pid = last_pid;
    job_processes->listing++;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!parse_count(entry->d_name, &pid))
            continue;
        struct process *process = job_processes_find(job_processes, (pid_t)pid);
        if (!process && (process = process_open(job_processes->target->root, (pid_t)pid))) {
            g_hash_table_insert(job_processes->processes, GINT_TO_POINTER(pid), process);
            job_processes->judge_at_ms = 0;
        }
        if (process)
            process->listing = job_processes->listing;
    }
    closedir(folder);
    g_hash_table_foreach_remove(job_processes->processes, is_unlisted,
                                GUINT_TO_POINTER(job_processes->listing));
}

/* Its name and parent may have changed since it was first seen, or its pid have gone to another. */
static void look_again(const struct job_processes *job_processes, struct process *process)
{
    process->stat.start_ticks = UNKNOWN;
    if (!process_read_stat(process, job_processes->target->root, &process->stat))
        process->stat.start_ticks = 0;
    process_release(process);
}

static void judge_due(struct job_processes *job_processes, int64_t now_ms)
{
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    struct process *process;
    GHashTableIter all;

    job_processes->judge_at_ms = SETTLED;
    g_hash_table_iter_init(&all, job_processes->processes);
    while (g_hash_table_iter_next(&all, NULL, (void **)&process)) {
        if (process->judge_at_ms > now_ms) {
            job_processes->judge_at_ms = MIN(job_processes->judge_at_ms, process->judge_at_ms);
            continue;
        }
        if (process->role == ROLE_FOREIGN && process->judge_at_ms > 0)
            look_again(job_processes, process);
        g_ptr_array_add(due, process);
    }
    g_ptr_array_sort(due, by_start);
    for (size_t i = 0; i < due->len; i++) {
        process = due->pdata[i];
        judge(job_processes, process, now_ms);
        job_processes->judge_at_ms = MIN(job_processes->judge_at_ms, process->judge_at_ms);
    }
    g_ptr_array_sort(job_processes->followed, by_start);
}

void job_processes_update(struct job_processes *job_processes, int64_t now_ms)
{
    if (!job_processes->surveyed)
        list_processes(job_processes);
    if (!job_processes->surveyed && job_processes->judge_at_ms <= now_ms)
        judge_due(job_processes, now_ms);
    job_processes->updated_ms = now_ms;
}

void job_processes_enrol(struct job_processes *job_processes, pid_t pid, const struct process_stat *stat,
                         int64_t now_ms)
{
    struct process *process = job_processes_find(job_processes, pid);

    if (!process) {
        process = process_new(pid);
        process->role = ROLE_MEMBER;
        process->stat = *stat;
        g_hash_table_insert(job_processes->processes, GINT_TO_POINTER(pid), process);
        follow(job_processes, process, now_ms);
        if (!cgroups_are_found(job_processes->cgroups))
            cgroups_claim(job_processes->cgroups, pid, CLAIM_OURS);
    }
    /* One that has the pid of an earlier member gets its turn once that is forgotten. */
    if (process->stat.start_ticks == stat->start_ticks)
        process->lent_stat = stat;
}

void job_processes_sweep(struct job_processes *job_processes)
{
    size_t kept = 0;

    for (size_t i = 0; i < job_processes->followed->len; i++) {
        struct process *process = job_processes->followed->pdata[i];
        if (process->is_gone)
            g_hash_table_remove(job_processes->processes, GINT_TO_POINTER(process->pid));
        else
            job_processes->followed->pdata[kept++] = process;
    }
    g_ptr_array_set_size(job_processes->followed, (int)kept);
}
