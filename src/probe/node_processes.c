#include "probe/node_processes.h"

#include "probe/probe.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

#define MAX_GENERATIONS 200

static GHashTable *new_owning_table(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

struct node_processes *node_processes_new(const char *root, const char *host)
{
    struct node_processes *node = g_new(struct node_processes, 1);

    *node = (struct node_processes){
        .root = root,
        .host = host,
        .all = g_ptr_array_new(),
        .by_pid = new_owning_table(),
        .shepherds = g_hash_table_new(NULL, NULL),
        .gone = { new_owning_table(), new_owning_table() },
        .ticks_per_second = sysconf(_SC_CLK_TCK),
        .adopts_logins = origin_adopts_logins(root),
    };
    return node;
}

void node_processes_free(struct node_processes *node)
{
    for (size_t i = 0; i < node->all->len; i++)
        close_kept_file(&((struct node_process *)node->all->pdata[i])->stat_file);
    g_ptr_array_unref(node->all);
    g_hash_table_unref(node->by_pid);
    g_hash_table_unref(node->shepherds);
    g_hash_table_unref(node->gone[0]);
    g_hash_table_unref(node->gone[1]);
    g_free(node);
}

static struct node_process *read_new(struct node_processes *node, pid_t pid)
{
    struct node_process found = {
        .pid = pid, .uid = UNKNOWN, .origin = origin_of(TIE_UNKNOWN), .stat_file = -1, .seen = node->updates
    };
    bool is_there = stat_read(&found.stat_file, node->root, pid, &found.stat);

    if (!is_there || found.stat.is_kernel_thread)
        close_kept_file(&found.stat_file);
    if (!is_there)
        return NULL;
    found.start =
        (node->time_ms - node->now_ms + found.stat.start_ticks * 1000 / node->ticks_per_second) / 1000;
    struct node_process *process = g_new(struct node_process, 1);
    *process = found;
    g_hash_table_insert(node->by_pid, GINT_TO_POINTER(pid), process);
    return process;
}

struct node_process *node_processes_look_up(struct node_processes *node, pid_t pid)
{
    struct node_process *unknown[MAX_GENERATIONS]; /* the process, its parent and so on, up to a known one */
    size_t count = 0;
    pid_t next = pid;

    while (next > 0 && count < MAX_GENERATIONS && !node_processes_find(node, next)) {
        struct node_process *process = read_new(node, next);
        if (!process)
            break;
        unknown[count++] = process;
        next = process->stat.parent;
    }
    while (count > 0) {
        struct node_process *process = unknown[--count];
        if (process->stat.is_kernel_thread)
            process->origin = origin_of(TIE_OUTSIDE);
        else
            origin_classify(node, process);
        g_ptr_array_add(node->all, process);
    }
    return node_processes_find(node, pid);
}

/* Returns false if the process has gone. */
static bool read_again(const struct node_processes *node, struct node_process *process)
{
    struct process_stat stat;

    /* There are hundreds of kernel threads, and each listing tells which of them are still there. */
    if (process->stat.is_kernel_thread && process->seen + 1 == node->updates)
        return true;
    if (!stat_read(&process->stat_file, node->root, process->pid, &stat) ||
        stat.start_ticks != process->stat.start_ticks)
        return false;
    if (strcmp(stat.command, process->stat.command) != 0)
        process->classify_at_ms = 0;
    process->stat = stat;
    return true;
}

static void retire(struct node_processes *node, struct node_process *process)
{
    close_kept_file(&process->stat_file);
    g_hash_table_steal(node->by_pid, GINT_TO_POINTER(process->pid));
    g_hash_table_insert(node->gone[0], GINT_TO_POINTER(process->pid), process);
}

static void read_known(struct node_processes *node)
{
    GPtrArray *all = node->all;
    size_t kept = 0;

    for (size_t i = 0; i < all->len; i++) {
        if (read_again(node, all->pdata[i]))
            all->pdata[kept++] = all->pdata[i];
        else
            retire(node, all->pdata[i]);
    }
    g_ptr_array_set_size(all, (int)kept);
}

static void take_entry(struct node_processes *node, pid_t pid, ino_t inode)
{
    struct node_process *process = node_processes_look_up(node, pid);

    if (process && process->stat.is_kernel_thread && process->inode && process->inode != inode) {
        g_ptr_array_remove(node->all, process);
        retire(node, process);
        process = node_processes_look_up(node, pid);
    }
    if (process) {
        process->inode = inode;
        process->seen = node->updates;
    }
}

static void find_new(struct node_processes *node)
{
    g_autofree char *path = g_strconcat(node->root, "/proc", NULL);
    DIR *folder = opendir(path);
    int64_t pid;

    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (parse_count(entry->d_name, &pid))
            take_entry(node, (pid_t)pid, entry->d_ino);
    closedir(folder);
}

void node_processes_update(struct node_processes *node, bool finds_new, int64_t time_ms)
{
    g_hash_table_unref(node->gone[1]);
    node->gone[1] = node->gone[0];
    node->gone[0] = new_owning_table();
    if (node->updates == 0)
        node->watched_since = time_ms / 1000;
    node->updates++;
    node->time_ms = time_ms;
    node->now_ms = probe_clock_under(node->root);
    /* Parents are read first, so a child is never seen both alive and in its parent's counters. */
    read_known(node);
    for (size_t i = 0; i < node->all->len; i++) {
        struct node_process *process = node->all->pdata[i];
        if (!process->stat.is_kernel_thread && process->classify_at_ms <= node->now_ms)
            origin_classify(node, process);
    }
    if (finds_new)
        find_new(node);
}

static struct proc describe(const struct node_processes *node, const struct node_process *process)
{
    const struct process_stat *stat = &process->stat;
    int64_t rate = node->ticks_per_second;

    return (struct proc){
        .start = MAX(0, process->start),
        .elapsed = MAX(0, node->now_ms * TICKS / 1000 - stat->start_ticks * TICKS / rate),
        .user_cpu = (stat->own_ticks - stat->system_ticks) * TICKS / rate,
        .system_cpu = stat->system_ticks * TICKS / rate,
        .minor_faults = stat->minor_faults,
        .major_faults = stat->major_faults,
        .flags = PROC_RUNNING | (stat->is_forked ? PROC_FORKED : 0),
        .pid = process->pid,
        .parent = stat->parent,
        .tty = stat->tty,
        .wait_status = UNKNOWN,
        .vsize_kib = UNKNOWN,
    };
}

proc_list_t *node_processes_list_running(const struct node_processes *node, size_t limit)
{
    proc_list_t *list = proc_list_new();

    for (size_t i = 0; i < node->all->len && list->procs->len < limit; i++) {
        const struct node_process *process = node->all->pdata[i];
        if (process->stat.is_kernel_thread || process->stat.is_exiting || process->has_ended ||
            !is_known(process->uid) || process->start > node->time_ms / 1000)
            continue;
        struct proc_kind kind = proc_kind_of(process->uid, process->gid, process->stat.command);
        kind_set_origin(&kind, &process->origin);
        proc_list_add(list, &kind, describe(node, process));
    }
    return list;
}
