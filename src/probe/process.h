/* Reads one process from /proc. */
#pragma once

#include "probe/target.h"

/* What /proc/PID/stat says. Times are in clock ticks, and the start is counted from boot. */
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

/* What a process is to the job. The order matters: from ROLE_OBSERVER on, memory and traffic are read. */
enum role {
    ROLE_FOREIGN,  /* of another job or user, or a daemon */
    ROLE_STRAY,    /* the user's, but of no job */
    ROLE_OBSERVER, /* a viewer, a probe or what they started */
    ROLE_MEMBER,
};

/* The counters that a parent inherits from the children that it waits for. */
enum counter { COUNTER_TICKS, COUNTER_READ, COUNTER_WRITTEN, COUNTERS };

/* A process that a probe has seen, and what has been counted of it. */
struct process {
    pid_t pid;
    enum role role;
    struct process_stat stat;
    const struct process_stat *shared_stat; /* what an agent has just read, which spares reading it again */
    int stat_file, io_file;                 /* kept open while the process is followed, else -1 */
    bool is_charged;                        /* an observer that the job's cgroups count */
    enum named_job title;                   /* of a step daemon: whose job its title names */
    bool of_other_job;
    bool is_late; /* it was found long after it started, so what it has used is not recent */
    bool is_gone;
    unsigned listing;       /* the last listing of /proc that had it */
    int64_t classify_at_ms; /* when its role is next looked at */
    int64_t new_ticks;      /* its own, since the previous sample */
    int64_t read_bytes, written_bytes;
    /* What was already counted for children that have gone: since this sample, and since the one before. */
    int64_t counted[2][COUNTERS];
    int64_t measured_pages; /* resident_pages when private_bytes was read */
    int64_t private_bytes;  /* anonymous and shared memory that it has resident */
    int64_t shmem_bytes;
    bool was_forked;
    int64_t others_bytes; /* the part of private_bytes that other processes answer for */
};

/*
 * Reads /proc/PID/stat, and returns false if the process has gone. `file` is -1 or that file's descriptor,
 * which is left open while descriptors are plenty.
 */
bool stat_read(int *file, const char *root, pid_t pid, struct process_stat *stat);

/* Closes a descriptor that a reading left open, if any, and sets it to -1. */
void close_kept_file(int *file);

/* Returns a process with a copy of the stat. Free it with process_free(). */
struct process *process_new(pid_t pid, const struct process_stat *stat);
void process_free(struct process *process);

/*
 * Reads the process's stat afresh into `stat`. Returns false if the process has gone, even if another now has
 * its pid.
 */
bool process_read_stat(struct process *process, const char *root, struct process_stat *stat);

/* Reads how many bytes the process has read and written so far. Returns false if /proc does not tell. */
bool process_read_traffic(struct process *process, const char *root, int64_t *read_bytes,
                          int64_t *written_bytes);

/* Closes the descriptors that were kept open for the process. */
void process_release(struct process *process);
