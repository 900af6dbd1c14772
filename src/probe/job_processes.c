#include "probe/job_processes.h"

#include "probe/files.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A process can join a job after it starts: daemons fork first, and pbs_attach comes when it likes. */
#define LONGEST_UNJUDGED_MS (10 * MINUTE * 1000)
#define SETTLED INT64_MAX

struct census *census_new(const struct target *target)
{
    struct census *census = g_new(struct census, 1);

    *census = (struct census){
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
        g_hash_table_add(census->sessions, GINT_TO_POINTER(target->session));
    return census;
}

void census_free(struct census *census)
{
    cgroups_free(census->cgroups);
    g_hash_table_unref(census->processes);
    g_ptr_array_unref(census->followed);
    g_hash_table_unref(census->sessions);
    g_free(census->visible_gpus);
    g_free(census);
}

static bool belongs_to_user(const struct census *census, pid_t pid)
{
    g_autofree char *path = g_strdup_printf("%s/proc/%d", census->target->root, pid);
    struct stat status;

    return stat(path, &status) == 0 && status.st_uid == census->target->uid;
}

/* `corehour job` inside a job script is not the job's work, but what `corehour run` starts is. */
static bool is_viewer(const struct census *census, const struct process *process)
{
    if (!g_str_has_prefix(process->stat.command, "corehour"))
        return false;
    g_autofree char *words = file_text("%s/proc/%d/cmdline", census->target->root, process->pid);
    const char *job = line_after(words, "job\n"), *run = line_after(words, "run\n");
    return job && (!run || job < run);
}

static bool has_group(const struct census *census, pid_t pid)
{
    if (!is_known(census->group))
        return false;
    g_autofree char *status = file_text("%s/proc/%d/status", census->target->root, pid);
    const char *groups = line_after(status, "Groups:\t");
    for (int64_t group; groups && scan_count(&groups, &group); scan_char(&groups, ' '))
        if (group == census->group)
            return true;
    return false;
}

/* Notes what the job's oldest process tells about the others. */
static void learn_from(struct census *census, const char *environment)
{
    static const char *const gpu_lists[] = { "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=" };
    g_autofree char *spool = is_known(census->group) ? NULL : line_text(environment, "SGE_JOB_SPOOL_DIR=");

    if (spool)
        census->group = file_number("%s%s/addgrpid", census->target->root, spool);
    for (size_t i = 0; !census->visible_gpus && i < G_N_ELEMENTS(gpu_lists); i++)
        census->visible_gpus = line_text(environment, gpu_lists[i]);
}

static bool is_step_daemon(const struct process *process)
{
    return g_str_equal(process->stat.command, "slurmstepd");
}

static enum role judge_others(struct census *census, struct process *process)
{
    g_autofree char *title =
        is_step_daemon(process) ? file_text("%s/proc/%d/cmdline", census->target->root, process->pid) : NULL;
    const struct process *parent = census_find(census, process->stat.parent);

    if (title) {
        process->title = target_claims_title(census->target, title);
        cgroups_claim(census->cgroups, process->pid, process->title);
        return ROLE_FOREIGN;
    }
    /* Such as a set-uid program, or one that has made itself undumpable. */
    return parent && parent->role >= ROLE_OBSERVER ? parent->role : ROLE_FOREIGN;
}

static enum role judge_own(struct census *census, struct process *process)
{
    const struct process *parent = census_find(census, process->stat.parent);
    g_autofree char *environment = file_text("%s/proc/%d/environ", census->target->root, process->pid);
    enum claim said =
        target_claims_environment(census->target, environment, parent ? parent->title : CLAIM_NONE);
    bool is_self = process->pid == census->target->self;
    bool observes = is_self || line_after(environment, OBSERVER_VARIABLE "=") || is_viewer(census, process) ||
                    (parent && parent->role == ROLE_OBSERVER);
    enum claim placed = cgroups_claim(census->cgroups, process->pid, said);

    if (is_self)
        census->own_claim = placed;
    if (said == CLAIM_OURS && placed != CLAIM_OTHER &&
        (!observes || (is_self && census->target->has_own_step)))
        learn_from(census, environment);
    if (observes) {
        process->is_charged = cgroups_count(census->cgroups, process->pid);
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
    bool in_session = g_hash_table_contains(census->sessions, GINT_TO_POINTER(process->stat.session));
    return said == CLAIM_OURS || in_session || has_group(census, process->pid) ? ROLE_MEMBER : ROLE_STRAY;
}

static void follow(struct census *census, struct process *process, int64_t now_ms)
{
    /* With nothing counted yet, its first reading brings all that it has used. */
    process->stat.own_ticks = process->stat.children_ticks = 0;
    process->is_late = census_age_ms(census, process, now_ms) > now_ms - census->updated_ms + 1000;
    g_ptr_array_add(census->followed, process);
}

static enum role judge_by_descent(const struct census *census, const struct process *process)
{
    const struct process *parent = census_find(census, process->stat.parent);

    return process->stat.parent == census->target->self || (parent && parent->role == ROLE_MEMBER)
               ? ROLE_MEMBER
               : ROLE_FOREIGN;
}

static enum role judge_by_marks(struct census *census, struct process *process)
{
    bool is_own = process->pid == census->target->self ||
                  (belongs_to_user(census, process->pid) && !is_step_daemon(process));

    return is_own ? judge_own(census, process) : judge_others(census, process);
}

static void judge(struct census *census, struct process *process, int64_t now_ms)
{
    enum role before = process->role;
    int64_t age_ms = census_age_ms(census, process, now_ms);

    if (process->stat.is_kernel_thread) {
        process->judge_at_ms = SETTLED;
        return;
    }
    process->role =
        census->target->scheduler ? judge_by_marks(census, process) : judge_by_descent(census, process);
    /* A young member may yet turn out to be a viewer, once it has run its program. */
    bool is_settled = process->role == ROLE_OBSERVER || (process->role == ROLE_MEMBER && age_ms > 500);
    process->judge_at_ms = is_settled ? SETTLED : now_ms + MIN(4 * age_ms, LONGEST_UNJUDGED_MS);
    if (process->role == ROLE_MEMBER && process->stat.session == process->pid)
        g_hash_table_add(census->sessions, GINT_TO_POINTER(process->pid));

    if (before == ROLE_FOREIGN && process->role != ROLE_FOREIGN) {
        follow(census, process, now_ms);
    } else if (before != ROLE_FOREIGN && process->role == ROLE_FOREIGN) {
        g_ptr_array_remove(census->followed, process);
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
static void list_processes(struct census *census)
{
    g_autofree char *load = file_text("%s/proc/loadavg", census->target->root);
    g_autofree char *path = g_strconcat(census->target->root, "/proc", NULL);
    int64_t last_pid = line_number(load ? strrchr(load, ' ') : NULL, ""), pid;

    if (is_known(last_pid) && last_pid == census->last_pid)
        return;
    DIR *folder = opendir(path);
    if (!folder)
        return;
    census->last_pid = last_pid;
    census->listing++;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!parse_count(entry->d_name, &pid))
            continue;
        struct process *process = census_find(census, (pid_t)pid);
        if (!process && (process = process_open(census->target->root, (pid_t)pid))) {
            g_hash_table_insert(census->processes, GINT_TO_POINTER(pid), process);
            census->judge_at_ms = 0;
        }
        if (process)
            process->listing = census->listing;
    }
    closedir(folder);
    g_hash_table_foreach_remove(census->processes, is_unlisted, GUINT_TO_POINTER(census->listing));
}

/* Its name and parent may have changed since it was first seen, or its pid have gone to another. */
static void look_again(const struct census *census, struct process *process)
{
    process->stat.start_ticks = UNKNOWN;
    if (!process_read_stat(process, census->target->root, &process->stat))
        process->stat.start_ticks = 0;
    process_release(process);
}

static void judge_due(struct census *census, int64_t now_ms)
{
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    struct process *process;
    GHashTableIter all;

    census->judge_at_ms = SETTLED;
    g_hash_table_iter_init(&all, census->processes);
    while (g_hash_table_iter_next(&all, NULL, (void **)&process)) {
        if (process->judge_at_ms > now_ms) {
            census->judge_at_ms = MIN(census->judge_at_ms, process->judge_at_ms);
            continue;
        }
        if (process->role == ROLE_FOREIGN && process->judge_at_ms > 0)
            look_again(census, process);
        g_ptr_array_add(due, process);
    }
    g_ptr_array_sort(due, by_start);
    for (size_t i = 0; i < due->len; i++) {
        process = due->pdata[i];
        judge(census, process, now_ms);
        census->judge_at_ms = MIN(census->judge_at_ms, process->judge_at_ms);
    }
    g_ptr_array_sort(census->followed, by_start);
}

void census_update(struct census *census, int64_t now_ms)
{
    if (!census->surveyed)
        list_processes(census);
    if (!census->surveyed && census->judge_at_ms <= now_ms)
        judge_due(census, now_ms);
    census->updated_ms = now_ms;
}

void census_enrol(struct census *census, pid_t pid, const struct process_stat *stat, int64_t now_ms)
{
    struct process *process = census_find(census, pid);

    if (!process) {
        process = process_new(pid);
        process->role = ROLE_MEMBER;
        process->stat = *stat;
        g_hash_table_insert(census->processes, GINT_TO_POINTER(pid), process);
        follow(census, process, now_ms);
        if (!cgroups_are_found(census->cgroups))
            cgroups_claim(census->cgroups, pid, CLAIM_OURS);
    }
    /* One that has the pid of an earlier member gets its turn once that is forgotten. */
    if (process->stat.start_ticks == stat->start_ticks)
        process->lent_stat = stat;
}

void census_sweep(struct census *census)
{
    size_t kept = 0;

    for (size_t i = 0; i < census->followed->len; i++) {
        struct process *process = census->followed->pdata[i];
        if (process->is_gone)
            g_hash_table_remove(census->processes, GINT_TO_POINTER(process->pid));
        else
            census->followed->pdata[kept++] = process;
    }
    g_ptr_array_set_size(census->followed, (int)kept);
}
