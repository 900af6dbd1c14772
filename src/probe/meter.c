#include "probe/meter.h"

#include "probe/files.h"

#include <string.h>

/*
 * Apportioning walks page tables, which holds a lock in the job. So it gets a 4000th of the time, in short
 * rounds.
 */
#define APPORTION_REST_FACTOR 4000
#define LONGEST_APPORTION_REST_MS (5 * MINUTE * 1000)
#define LONGEST_APPORTION_US 1000000
#define MAX_ANCESTORS 64

/* Returns what a counter's rise adds, less what was counted for the process's children while they lived. */
static int64_t not_yet_counted(struct process *process, enum counter counter, int64_t rise)
{
    rise = MAX(rise, 0);
    for (int age = 1; age >= 0; age--) {
        int64_t known = MIN(rise, process->counted[age][counter]);
        process->counted[age][counter] -= known;
        rise -= known;
    }
    return rise;
}

/*
 * Tells the nearest living ancestor what was counted of a process that has gone. The kernel adds that to the
 * ancestor's counters if it waits for the process.
 */
static void credit_ancestor(const struct job_processes *job, const struct process *gone)
{
    struct process *ancestor = job_processes_find(job, gone->stat.parent);

    for (int i = 0; ancestor && ancestor->is_gone && i < MAX_ANCESTORS; i++)
        ancestor = job_processes_find(job, ancestor->stat.parent);
    if (!ancestor || ancestor->role == ROLE_FOREIGN)
        return;
    ancestor->counted[0][COUNTER_TICKS] += gone->stat.own_ticks + gone->stat.children_ticks;
    ancestor->counted[0][COUNTER_READ] += gone->read_bytes;
    ancestor->counted[0][COUNTER_WRITTEN] += gone->written_bytes;
    for (int counter = 0; counter < COUNTERS; counter++)
        ancestor->counted[0][counter] += gone->counted[0][counter];
}

static void read_traffic(const struct job_processes *job, struct process *process, int64_t rises[COUNTERS])
{
    int64_t read, written;

    if (!process_read_traffic(process, job->target->root, &read, &written))
        return;
    rises[COUNTER_READ] = not_yet_counted(process, COUNTER_READ, read - process->read_bytes);
    rises[COUNTER_WRITTEN] = not_yet_counted(process, COUNTER_WRITTEN, written - process->written_bytes);
    process->read_bytes = read;
    process->written_bytes = written;
}

static void count_process(struct meter *meter, const struct job_processes *job, struct process *process,
                          const struct process_stat *now, int64_t now_ms)
{
    int64_t rises[COUNTERS] = { 0 };
    bool has_lost_child = process->counted[0][COUNTER_TICKS] || process->counted[0][COUNTER_WRITTEN];

    process->new_ticks = MAX(0, now->own_ticks - process->stat.own_ticks);
    rises[COUNTER_TICKS] =
        process->new_ticks +
        not_yet_counted(process, COUNTER_TICKS, now->children_ticks - process->stat.children_ticks);
    /* A process that has used no CPU time has moved few bytes, and they are counted when it next does. */
    bool is_first = !is_known(process->measured_pages);
    if (process->role >= ROLE_OBSERVER &&
        (rises[COUNTER_TICKS] || has_lost_child || is_first || now->is_waiting))
        read_traffic(job, process, rises);
    process->stat = *now;
    memcpy(process->counted[1], process->counted[0], sizeof process->counted[0]);
    memset(process->counted[0], 0, sizeof process->counted[0]);

    if (process->role == ROLE_MEMBER) {
        meter->member_ticks += rises[COUNTER_TICKS];
        if (!now->is_zombie)
            meter->members++;
        meter->oldest_ms = MAX(meter->oldest_ms, job_processes_age_ms(job, process, now_ms));
        if (!process->is_late)
            for (int counter = 0; counter < COUNTERS; counter++)
                meter->recent[counter] += rises[counter];
    } else if (process->is_charged) {
        meter->charged_ticks += rises[COUNTER_TICKS];
    } else if (process->role == ROLE_STRAY && !process->is_late) {
        meter->stray_ticks += process->new_ticks;
    }
    if (process->is_late)
        process->new_ticks = 0;
    process->is_late = false;
}

void meter_counters(struct meter *meter, struct job_processes *job, int64_t now_ms)
{
    const GPtrArray *followed = job->followed;
    g_autofree struct process_stat *stats = g_new(struct process_stat, followed->len);

    /* Parents are read first, so a child is never seen both alive and in its parent's counters. */
    for (size_t i = 0; i < followed->len; i++) {
        struct process *process = followed->pdata[i];
        if (job->node_by_pid) {
            process->is_gone = !process->shared_stat;
            if (process->shared_stat)
                stats[i] = *process->shared_stat;
            process->shared_stat = NULL;
        } else {
            process->is_gone = !process_read_stat(process, job->target->root, &stats[i]);
        }
    }
    for (size_t i = 0; i < followed->len; i++) {
        const struct process *process = followed->pdata[i];
        if (!process->is_gone)
            continue;
        credit_ancestor(job, process);
        if (process->others_bytes > 0)
            meter->sharing_changed = true;
    }
    memset(meter->recent, 0, sizeof meter->recent);
    meter->stray_ticks = meter->members = meter->oldest_ms = 0;
    for (size_t i = 0; i < followed->len; i++)
        if (!((struct process *)followed->pdata[i])->is_gone)
            count_process(meter, job, followed->pdata[i], &stats[i], now_ms);
    job_processes_forget_gone(job);
}

static void read_resident(const struct job_processes *job, struct process *process)
{
    g_autofree char *status = file_text("%s/proc/%d/status", job->target->root, process->pid);
    const struct process *parent = job_processes_find(job, process->stat.parent);
    bool is_first = !is_known(process->measured_pages);

    process->shmem_bytes = MAX(0, line_number(status, "RssShmem:")) * KIB;
    process->private_bytes = MAX(0, line_number(status, "RssAnon:")) * KIB + process->shmem_bytes;
    process->measured_pages = process->stat.resident_pages;
    /* Until its share is measured, a new fork holds its parent's pages, and a new program none of them. */
    if (is_first && process->stat.is_forked && parent && parent->role == process->role)
        process->others_bytes = MIN(process->private_bytes, parent->private_bytes);
    else if (process->was_forked && !process->stat.is_forked)
        process->others_bytes = 0;
    process->was_forked = process->stat.is_forked;
}

static void read_proportional(const struct job_processes *job, struct process *process)
{
    g_autofree char *rollup = file_text("%s/proc/%d/smaps_rollup", job->target->root, process->pid);
    int64_t own_kib = quantity_plus(line_number(rollup, "Pss_Anon:"), line_number(rollup, "Pss_Shmem:"));

    if (!is_known(own_kib))
        own_kib = line_number(rollup, "Pss:"); /* before Linux 5.3; it includes mapped files */
    if (is_known(own_kib))
        process->others_bytes = MAX(0, process->private_bytes - own_kib * KIB);
}

/*
 * Divides shared pages among the job's processes. Only a fork, its parent, or a user of shared memory can
 * hold pages together with another process.
 */
static void apportion_shared(struct meter *meter, const struct job_processes *job, int64_t now_ms)
{
    g_autoptr(GHashTable) sharers = g_hash_table_new(NULL, NULL);
    int64_t began_us = g_get_monotonic_time(), spent_us = 0;

    for (size_t i = 0; i < job->followed->len; i++) {
        struct process *process = job->followed->pdata[i];
        if (process->role != ROLE_MEMBER)
            continue;
        if (process->stat.is_forked)
            g_hash_table_add(sharers, job_processes_find(job, process->stat.parent));
        if (process->stat.is_forked || process->shmem_bytes > 0 || process->others_bytes > 0)
            g_hash_table_add(sharers, process);
    }
    /* A round that runs out of time leaves the rest to the next sample. */
    for (; meter->next_to_apportion < job->followed->len; meter->next_to_apportion++) {
        struct process *process = job->followed->pdata[meter->next_to_apportion];
        if (spent_us > LONGEST_APPORTION_US)
            return;
        if (process->role == ROLE_MEMBER && g_hash_table_contains(sharers, process))
            read_proportional(job, process);
        spent_us = g_get_monotonic_time() - began_us;
    }
    meter->next_to_apportion = 0;
    meter->sharing_changed = false;
    int64_t rest_ms = MIN(spent_us * APPORTION_REST_FACTOR / 1000, LONGEST_APPORTION_REST_MS);
    meter->apportion_at_ms = now_ms + rest_ms * (1 + meter->peers);
}

void meter_memory(struct meter *meter, const struct job_processes *job, bool apportion, int64_t now_ms)
{
    for (size_t i = 0; i < job->followed->len; i++) {
        struct process *process = job->followed->pdata[i];
        bool has_changed = process->measured_pages != process->stat.resident_pages;
        if (process->role >= ROLE_OBSERVER && has_changed)
            read_resident(job, process);
        /* Writing to a forked page copies it without changing the resident size. */
        bool may_have_copied = process->new_ticks > 0 && process->others_bytes > 0;
        if (process->role == ROLE_MEMBER && (has_changed || may_have_copied))
            meter->sharing_changed = true;
    }
    if (apportion && meter->sharing_changed && now_ms >= meter->apportion_at_ms)
        apportion_shared(meter, job, now_ms);

    meter->member_bytes = meter->charged_bytes = 0;
    for (size_t i = 0; i < job->followed->len; i++) {
        const struct process *process = job->followed->pdata[i];
        int64_t own_bytes = MAX(0, process->private_bytes - process->others_bytes);
        if (process->role == ROLE_MEMBER)
            meter->member_bytes += own_bytes;
        else if (process->is_charged)
            meter->charged_bytes += own_bytes;
    }
}
