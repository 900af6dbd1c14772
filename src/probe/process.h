/* One process, as /proc shows it. */
#pragma once

#include "probe/target.h"

/* From /proc/PID/stat. Times are in clock ticks. */
struct process_stat {
    char command[64];
    pid_t parent, session;
    bool is_kernel_thread, is_zombie;
    bool is_waiting; /* for a disk or a file server */
    bool is_forked;  /* and has run no program since, so it shares memory with its parent */
    bool is_exiting; /* so the kernel may have written its record */
    int64_t own_ticks, children_ticks, start_ticks;
    int64_t system_ticks; /* a part of own_ticks */
    int64_t threads, resident_pages;
    int64_t tty, minor_faults, major_faults;
};

enum role {
    ROLE_FOREIGN,  /* of another job or user, or a daemon */
    ROLE_STRAY,    /* the user's, but of no job */
    ROLE_OBSERVER, /* a viewer, a probe or what they started */
    ROLE_MEMBER,
};

/* The counters that a parent inherits from the children that it waits for. */
enum counter { COUNTER_TICKS, COUNTER_READ, COUNTER_WRITTEN, COUNTERS };

struct process {
    pid_t pid;
    enum role role;
    struct process_stat stat;
    const struct process_stat *lent_stat; /* what a survey has just read, which spares reading it again */
    int stat_file, io_file;               /* kept open while the process is followed, else -1 */
    bool is_charged;                      /* an observer that the job's cgroups count */
    enum claim title;                     /* of a daemon that starts a job's processes */
    bool of_other_job;
    bool is_late; /* it was found long after it started, so what it has used is not recent */
    bool is_gone;
    unsigned listing;    /* the last listing of /proc that had it */
    int64_t judge_at_ms; /* when its role is next looked at */
    int64_t new_ticks;   /* its own, since the previous sample */
    int64_t read_bytes, written_bytes;
    /* What was already counted for children that have gone: since this sample, and since the one before. */
    int64_t counted[2][COUNTERS];
    int64_t measured_pages; /* resident_pages when private_bytes was read */
    int64_t private_bytes;  /* anonymous and shared memory that it has resident */
    int64_t shmem_bytes;
    bool was_forked;
    int64_t others_bytes; /* the part of private_bytes that other processes answer for */
};

/* False if it has gone. `file` is -1 or its stat, which is left open while descriptors are plenty. */
bool stat_read(int *file, const char *root, pid_t pid, struct process_stat *stat);

/* One of which nothing has been read. */
struct process *process_new(pid_t pid);

/* NULL if it has gone. */
struct process *process_open(const char *root, pid_t pid);
void process_free(struct process *process);

/* Reads its stat afresh, without storing it. False if it has gone, or its pid has been given to another. */
bool process_read_stat(struct process *process, const char *root, struct process_stat *stat);

bool process_read_traffic(struct process *process, const char *root, int64_t *read_bytes,
                          int64_t *written_bytes);

/* Stops holding descriptors for it. */
void process_release(struct process *process);

static inline int64_t process_needed_bytes(const struct process *process)
{
    return MAX(0, process->private_bytes - process->others_bytes);
}
