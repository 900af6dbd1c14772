#include "agent/pacct_locate.h"

#include "logs/pacct.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/fanotify.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHILD_NAME "corehour-acct"
#define MAX_CANDIDATES 64
#define MAX_BYTES_SEARCHED (4 * MIB)

#ifndef FAN_MARK_FILESYSTEM
#define FAN_MARK_FILESYSTEM 0x100 /* Linux 4.20 */
#endif

/* Runs a child that ends at once, and returns its pid or -1. With `switches` it exits with acct()'s errno. */
static pid_t run_child(bool switches, const char *path, int *status)
{
    pid_t child = fork();

    if (child == 0) {
        prctl(PR_SET_NAME, CHILD_NAME);
        _exit(switches && acct(path) != 0 ? errno : 0);
    }
    while (child > 0 && waitpid(child, status, 0) < 0 && errno == EINTR)
        continue;
    return child;
}

int switch_accounting(const char *path)
{
    int status = 0;

    if (run_child(true, path, &status) < 0)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

/* Searches from `start` on. An outer PID namespace's file has the record too, under another pid. */
static bool has_record_of(int descriptor, int64_t start, pid_t child)
{
    char block[64 * PACCT_RECORD];
    int64_t offset = start;

    while (offset < start + MAX_BYTES_SEARCHED) {
        ssize_t length = pread(descriptor, block, sizeof block, offset);
        if (length <= 0)
            break;
        offset += length;
        g_autoptr(proc_list_t) list = proc_list_new();
        pacct_decode(block, (size_t)length / PACCT_RECORD, list);
        for (size_t i = 0; i < list->procs->len; i++) {
            const struct proc *proc = proc_at(list, i);
            if ((proc->pid == child || !is_known(proc->pid)) &&
                g_str_equal(kind_of(list, proc)->command, CHILD_NAME))
                return true;
        }
    }
    return false;
}

/* Returns the index of the file to which a new child's record is added, or UNKNOWN. */
static int64_t find_among(const int *descriptors, size_t count)
{
    int64_t sizes[MAX_CANDIDATES]; /* the bytes of their whole records; UNKNOWN for what is no regular file */
    struct stat status;

    for (size_t i = 0; i < count; i++) {
        bool is_file = fstat(descriptors[i], &status) == 0 && S_ISREG(status.st_mode);
        sizes[i] = is_file ? status.st_size - status.st_size % PACCT_RECORD : UNKNOWN;
    }
    pid_t child = run_child(false, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        if (is_known(sizes[i]) && has_record_of(descriptors[i], sizes[i], child))
            return (int64_t)i;
    return UNKNOWN;
}

static void close_all(const int *descriptors, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
}

int64_t pacct_locate(const char *const *paths)
{
    int descriptors[MAX_CANDIDATES] = { 0 };
    size_t count = 0;

    for (; paths[count] && count < MAX_CANDIDATES; count++)
        descriptors[count] = open(paths[count], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int64_t index = find_among(descriptors, count);
    close_all(descriptors, count);
    return index;
}

/* Touching any other type of file system could hang on a file server. */
static GPtrArray *local_mount_points(void)
{
    static const char *const types[] = { "ext2", "ext3",  "ext4",  "xfs",    "btrfs",   "zfs",
                                         "f2fs", "tmpfs", "ramfs", "rootfs", "overlay", NULL };
    GPtrArray *points = g_ptr_array_new_with_free_func(g_free);
    FILE *mounts = setmntent("/proc/self/mounts", "re");

    if (!mounts)
        return points;
    for (const struct mntent *mount = getmntent(mounts); mount; mount = getmntent(mounts))
        if (g_strv_contains(types, mount->mnt_type))
            g_ptr_array_add(points, g_strdup(mount->mnt_dir));
    endmntent(mounts);
    return points;
}

/* Keeps those of the files that were written which have the size of whole records. */
static size_t gather_written(int watch, int descriptors[MAX_CANDIDATES])
{
    struct fanotify_event_metadata events[16];
    struct stat status;
    size_t count = 0;

    /* A busy node may never stop writing, so the reads are counted. */
    for (int reads = 0; reads < 1000; reads++) {
        ssize_t length = read(watch, events, sizeof events);
        if (length <= 0)
            break;
        for (const struct fanotify_event_metadata *event = events; FAN_EVENT_OK(event, length);
             event = FAN_EVENT_NEXT(event, length)) {
            if (count < MAX_CANDIDATES && fstat(event->fd, &status) == 0 && S_ISREG(status.st_mode) &&
                status.st_size % PACCT_RECORD == 0)
                descriptors[count++] = event->fd;
            else
                close_all(&event->fd, 1);
        }
    }
    return count;
}

static char *mount_point_of(const struct stat *file, const GPtrArray *points)
{
    struct stat point;

    for (size_t i = 0; i < points->len; i++)
        if (stat(points->pdata[i], &point) == 0 && point.st_dev == file->st_dev)
            return g_strdup(points->pdata[i]);
    return g_strdup("/");
}

/* The kernel writes through a private mount, so the file has no path by which it could be named. */
char *pacct_locate_anywhere(struct stat *file)
{
    int watch =
        fanotify_init(FAN_CLASS_NOTIF | FAN_NONBLOCK | FAN_CLOEXEC, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int descriptors[MAX_CANDIDATES];

    if (watch < 0)
        return NULL;
    g_autoptr(GPtrArray) points = local_mount_points();
    for (size_t i = 0; i < points->len; i++)
        fanotify_mark(watch, FAN_MARK_ADD | FAN_MARK_FILESYSTEM, FAN_MODIFY, AT_FDCWD, points->pdata[i]);
    run_child(false, NULL, NULL);
    fanotify_mark(watch, FAN_MARK_FLUSH | FAN_MARK_FILESYSTEM, 0, AT_FDCWD, NULL);
    size_t count = gather_written(watch, descriptors);
    close(watch);
    int64_t index = count > 0 ? find_among(descriptors, count) : UNKNOWN;
    char *point = NULL;
    if (is_known(index) && fstat(descriptors[index], file) == 0)
        point = mount_point_of(file, points);
    close_all(descriptors, count);
    return point;
}
