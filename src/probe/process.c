#include "probe/process.h"

#include "probe/files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define TEXT_BYTES 1024
#define MAX_TICKS (INT64_C(1) << 44) /* or pages; more cannot be true, and would overflow in finer units */
#define FLAG_EXITING 0x4             /* PF_EXITING */
#define FLAG_FORKED 0x40             /* PF_FORKNOEXEC */
#define FLAG_KERNEL 0x00200000       /* PF_KTHREAD */
#define MAX_KEPT_DESCRIPTOR 900      /* leaves room under the usual limit of 1024 */

/* The numbers of the fields of /proc/PID/stat, as in proc(5). */
enum {
    PPID = 4,
    SESSION = 6,
    TTY,
    FLAGS = 9,
    MINOR_FAULTS,
    MAJOR_FAULTS = 12,
    UTIME = 14,
    STIME,
    CUTIME,
    CSTIME,
    THREADS = 20,
    START = 22,
    RSS = 24
};

static bool parse_stat(const char *text, struct process_stat *stat)
{
    static const int bounded[] = { UTIME, STIME, CUTIME, CSTIME, START, RSS };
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
    for (size_t i = 0; i < G_N_ELEMENTS(bounded); i++)
        if (fields[bounded[i]] >= MAX_TICKS)
            return false;
    *stat = (struct process_stat){
        .parent = (pid_t)fields[PPID],
        .session = (pid_t)fields[SESSION],
        .is_kernel_thread = fields[FLAGS] & FLAG_KERNEL,
        .is_zombie = close[2] == 'Z' && fields[THREADS] <= 1,
        .is_waiting = close[2] == 'D',
        .is_forked = fields[FLAGS] & FLAG_FORKED,
        .is_exiting = (fields[FLAGS] & FLAG_EXITING || close[2] == 'Z') && fields[THREADS] <= 1,
        .own_ticks = fields[UTIME] + fields[STIME],
        .children_ticks = fields[CUTIME] + fields[CSTIME],
        .start_ticks = fields[START],
        .system_ticks = fields[STIME],
        .threads = fields[THREADS],
        .resident_pages = fields[RSS],
        .tty = fields[TTY],
        .minor_faults = fields[MINOR_FAULTS],
        .major_faults = fields[MAJOR_FAULTS],
    };
    memcpy(stat->command, open + 1, MIN((size_t)(close - open - 1), sizeof stat->command - 1));
    return true;
}

void close_kept_file(int *file)
{
    if (*file >= 0)
        close(*file);
    *file = -1;
}

void process_release(struct process *process)
{
    close_kept_file(&process->stat_file);
    close_kept_file(&process->io_file);
}

/* Opening a file costs more than reading it, so it stays open. */
static bool read_kept(int *file, const char *root, pid_t pid, const char *name, char text[TEXT_BYTES])
{
    if (*file < 0) {
        g_autofree char *path = g_strdup_printf("%s/proc/%d/%s", root, pid, name);
        *file = open(path, O_RDONLY | O_CLOEXEC);
    }
    ssize_t length = *file < 0 ? -1 : pread(*file, text, TEXT_BYTES - 1, 0);
    if (*file > MAX_KEPT_DESCRIPTOR)
        close_kept_file(file);
    text[MAX(length, 0)] = '\0';
    return length > 0;
}

bool stat_read(int *file, const char *root, pid_t pid, struct process_stat *stat)
{
    char text[TEXT_BYTES];

    return read_kept(file, root, pid, "stat", text) && parse_stat(text, stat);
}

bool process_read_stat(struct process *process, const char *root, struct process_stat *stat)
{
    return stat_read(&process->stat_file, root, process->pid, stat) &&
           (!is_known(process->stat.start_ticks) || stat->start_ticks == process->stat.start_ticks);
}

bool process_read_traffic(struct process *process, const char *root, int64_t *read_bytes,
                          int64_t *written_bytes)
{
    char text[TEXT_BYTES];

    read_kept(&process->io_file, root, process->pid, "io", text);
    *read_bytes = line_number(text, "rchar:");
    *written_bytes = line_number(text, "wchar:");
    return is_known(*read_bytes) && is_known(*written_bytes);
}

struct process *process_new(pid_t pid, const struct process_stat *stat)
{
    struct process *process = g_new(struct process, 1);

    *process = (struct process){
        .pid = pid, .stat = *stat, .stat_file = -1, .io_file = -1, .measured_pages = UNKNOWN
    };
    return process;
}

void process_free(struct process *process)
{
    process_release(process);
    g_free(process);
}
