#include "probe/node_processes.h"

#include "probe/origin.h"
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
    struct node_processes *survey = g_new(struct node_processes, 1);

    *survey = (struct node_processes){ root,
                                       host,
                                       g_ptr_array_new(),
                                       new_owning_table(),
                                       g_hash_table_new(NULL, NULL),
                                       { new_owning_table(), new_owning_table() },
                                       .ticks_per_second = sysconf(_SC_CLK_TCK),
                                       .adopts_logins = origin_adopts_logins(root) };
    return survey;
}

static void release(struct resident *resident)
{
    if (resident->stat_file >= 0)
        close(resident->stat_file);
    resident->stat_file = -1;
}

void node_processes_free(struct node_processes *survey)
{
    for (size_t i = 0; i < survey->residents->len; i++)
        release(survey->residents->pdata[i]);
    g_ptr_array_unref(survey->residents);
    g_hash_table_unref(survey->by_pid);
    g_hash_table_unref(survey->shepherds);
    g_hash_table_unref(survey->gone[0]);
    g_hash_table_unref(survey->gone[1]);
    g_free(survey);
}

static struct resident *read_new(struct node_processes *survey, pid_t pid)
{
    struct resident found = { pid, .uid = UNKNOWN, .origin = origin_of(TIE_UNKNOWN), .stat_file = -1,
                              .seen = survey->updates };
    bool is_there = stat_read(&found.stat_file, survey->root, pid, &found.stat);

    if (!is_there || found.stat.is_kernel_thread)
        release(&found);
    if (!is_there)
        return NULL;
    found.start =
        (survey->time_ms - survey->now_ms + found.stat.start_ticks * 1000 / survey->ticks_per_second) / 1000;
    struct resident *resident = g_new(struct resident, 1);
    *resident = found;
    g_hash_table_insert(survey->by_pid, GINT_TO_POINTER(pid), resident);
    return resident;
}

struct resident *node_processes_look_up(struct node_processes *survey, pid_t pid)
{
    struct resident *line[MAX_GENERATIONS];
    size_t count = 0;

    for (pid_t next = pid; next > 0 && count < MAX_GENERATIONS && !node_processes_find(survey, next) &&
                           (line[count] = read_new(survey, next));)
        next = line[count++]->stat.parent;
    while (count-- > 0) {
        if (line[count]->stat.is_kernel_thread)
            line[count]->origin = origin_of(TIE_OUTSIDE);
        else
            origin_judge(survey, line[count]);
        g_ptr_array_add(survey->residents, line[count]);
    }
    return node_processes_find(survey, pid);
}

/* False if it has gone. */
static bool read_again(const struct node_processes *survey, struct resident *resident)
{
    struct process_stat stat;

    /* There are hundreds, and each listing tells which of them are still there. */
    if (resident->stat.is_kernel_thread && resident->seen + 1 == survey->updates)
        return true;
    if (!stat_read(&resident->stat_file, survey->root, resident->pid, &stat) ||
        stat.start_ticks != resident->stat.start_ticks)
        return false;
    if (strcmp(stat.command, resident->stat.command) != 0)
        resident->judge_at_ms = 0;
    resident->stat = stat;
    return true;
}

static void retire(struct node_processes *survey, struct resident *resident)
{
    release(resident);
    g_hash_table_steal(survey->by_pid, GINT_TO_POINTER(resident->pid));
    g_hash_table_insert(survey->gone[0], GINT_TO_POINTER(resident->pid), resident);
}

static void read_known(struct node_processes *survey)
{
    GPtrArray *residents = survey->residents;
    size_t kept = 0;

    for (size_t i = 0; i < residents->len; i++) {
        if (read_again(survey, residents->pdata[i]))
            residents->pdata[kept++] = residents->pdata[i];
        else
            retire(survey, residents->pdata[i]);
    }
    g_ptr_array_set_size(residents, (int)kept);
}

static void take_entry(struct node_processes *survey, pid_t pid, ino_t inode)
{
    struct resident *resident = node_processes_look_up(survey, pid);

    if (resident && resident->stat.is_kernel_thread && resident->inode && resident->inode != inode) {
        g_ptr_array_remove(survey->residents, resident);
        retire(survey, resident);
        resident = node_processes_look_up(survey, pid);
    }
    if (resident) {
        resident->inode = inode;
        resident->seen = survey->updates;
    }
}

static void find_new(struct node_processes *survey)
{
    g_autofree char *path = g_strconcat(survey->root, "/proc", NULL);
    DIR *folder = opendir(path);
    int64_t pid;

    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (parse_count(entry->d_name, &pid))
            take_entry(survey, (pid_t)pid, entry->d_ino);
    closedir(folder);
}

void node_processes_update(struct node_processes *survey, bool finds_new, int64_t time_ms)
{
    g_hash_table_unref(survey->gone[1]);
    survey->gone[1] = survey->gone[0];
    survey->gone[0] = new_owning_table();
    if (survey->updates++ == 0)
        survey->watched_since = time_ms / 1000;
    survey->time_ms = time_ms;
    survey->now_ms = probe_clock_under(survey->root);
    /* Parents are read first, so a child is never seen both alive and in its parent's counters. */
    read_known(survey);
    for (size_t i = 0; i < survey->residents->len; i++) {
        struct resident *resident = survey->residents->pdata[i];
        if (!resident->stat.is_kernel_thread && resident->judge_at_ms <= survey->now_ms)
            origin_judge(survey, resident);
    }
    if (finds_new)
        find_new(survey);
}

static struct proc describe(const struct node_processes *survey, const struct resident *resident)
{
    const struct process_stat *stat = &resident->stat;
    int64_t rate = survey->ticks_per_second;

    return (struct proc){
        .start = MAX(0, resident->start),
        .elapsed = MAX(0, survey->now_ms * TICKS / 1000 - stat->start_ticks * TICKS / rate),
        .user_cpu = (stat->own_ticks - stat->system_ticks) * TICKS / rate,
        .system_cpu = stat->system_ticks * TICKS / rate,
        .minor_faults = stat->minor_faults,
        .major_faults = stat->major_faults,
        .flags = PROC_RUNNING | (stat->is_forked ? PROC_FORKED : 0),
        .pid = resident->pid,
        .parent = stat->parent,
        .tty = stat->tty,
        .wait_status = UNKNOWN,
        .vsize_kib = UNKNOWN,
    };
}

proc_list_t *node_processes_list_running(const struct node_processes *survey, size_t most)
{
    proc_list_t *list = proc_list_new();

    for (size_t i = 0; i < survey->residents->len && list->procs->len < most; i++) {
        const struct resident *resident = survey->residents->pdata[i];
        if (resident->stat.is_kernel_thread || resident->stat.is_exiting || resident->has_ended ||
            !is_known(resident->uid) || resident->start > survey->time_ms / 1000)
            continue;
        struct proc_kind kind = proc_kind_of(resident->uid, resident->gid, resident->stat.command);
        kind_set_origin(&kind, &resident->origin);
        proc_list_add(list, &kind, describe(survey, resident));
    }
    return list;
}
