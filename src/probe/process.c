#include "probe/process.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define FLAG_FORKED 0x40        /* PF_FORKNOEXEC */
#define FLAG_KERNEL 0x00200000  /* PF_KTHREAD */
#define MAX_KEPT_DESCRIPTOR 900 /* leaves room under the usual limit of 1024 */

/* Their numbers in proc(5). */
enum {
    PPID = 4,
    SESSION = 6,
    FLAGS = 9,
    UTIME = 14,
    STIME,
    CUTIME,
    CSTIME,
    THREADS = 20,
    START = 22,
    RSS = 24
};

bool process_stat_parse(const char *text, struct process_stat *stat)
{
    /* The name may hold anything, brackets too. */
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    int64_t fields[RSS + 1] = { 0 };

    if (!open || !close || close < open || strlen(close) < 3)
        return false;
    const char *cursor = close + strlen(") S");
    for (int field = PPID; field <= RSS; field++) {
        if (!scan_char(&cursor, ' '))
            return false;
        scan_count(&cursor, &fields[field]); /* a zombie's -1 stays 0 */
        while (*cursor && *cursor != ' ')
            cursor++;
    }
    *stat = (struct process_stat){
        .parent = (pid_t)fields[PPID],
        .session = (pid_t)fields[SESSION],
        .is_kernel_thread = fields[FLAGS] & FLAG_KERNEL,
        .is_zombie = close[2] == 'Z' && fields[THREADS] <= 1,
        .is_waiting = close[2] == 'D',
        .is_forked = fields[FLAGS] & FLAG_FORKED,
        .own_ticks = fields[UTIME] + fields[STIME],
        .children_ticks = fields[CUTIME] + fields[CSTIME],
        .start_ticks = fields[START],
        .threads = fields[THREADS],
        .resident_pages = fields[RSS],
    };
    memcpy(stat->command, open + 1, MIN((size_t)(close - open - 1), sizeof stat->command - 1));
    return true;
}

void process_release(struct process *process)
{
    if (process->stat_file >= 0)
        close(process->stat_file);
    process->stat_file = -1;
}

/* Opening the file costs more than reading it, so it stays open. */
bool process_read_stat(struct process *process, const char *root, struct process_stat *stat)
{
    char text[1024];

    if (process->stat_file < 0) {
        g_autofree char *path = g_strdup_printf("%s/proc/%d/stat", root, process->pid);
        process->stat_file = open(path, O_RDONLY | O_CLOEXEC);
    }
    ssize_t length = process->stat_file < 0 ? -1 : pread(process->stat_file, text, sizeof text - 1, 0);
    if (process->stat_file > MAX_KEPT_DESCRIPTOR)
        process_release(process);
    if (length <= 0)
        return false;
    text[length] = '\0';
    return process_stat_parse(text, stat) &&
           (!is_known(process->stat.start_ticks) || stat->start_ticks == process->stat.start_ticks);
}

struct process *process_open(const char *root, pid_t pid)
{
    struct process *process = g_new(struct process, 1);
    struct process_stat stat;

    *process =
        (struct process){ pid, .stat.start_ticks = UNKNOWN, .stat_file = -1, .measured_pages = UNKNOWN };
    if (!process_read_stat(process, root, &stat)) {
        process_free(process);
        return NULL;
    }
    process_release(process);
    process->stat = stat;
    return process;
}

void process_free(struct process *process)
{
    process_release(process);
    g_free(process);
}
