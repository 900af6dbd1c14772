/* One process as the kernel accounted for it or an agent saw it, or the sum of several alike. */
#pragma once

#include "base/calendar.h"

#define TICKS 100 /* in a second; every duration here is in ticks */
#define COMMAND_BYTES 16

/* Longer than any machine stays up, so that a wrong bit cannot spread a process over centuries. */
#define LONGEST_PROC (DAY * 366 * 20 * TICKS)

/* Stores hold these numbers. Those within PROC_KERNEL_FLAGS are the kernel's own. */
enum proc_flag {
    PROC_FORKED = 0x01, /* and never ran a program of its own */
    PROC_PRIVILEGED = 0x02,
    PROC_DUMPED_CORE = 0x08,
    PROC_KILLED = 0x10,
    PROC_KERNEL_FLAGS = 0x1f,
    PROC_RUNNING = 0x20, /* its figures are those of the last sample */
    PROC_LOST = 0x40,    /* it was sampled and has gone, and the kernel's record of it has not come */
};

/* What is known of a process's job beyond its user, host and time. Stores hold these numbers. */
enum tie {
    TIE_UNKNOWN,
    TIE_OUTSIDE,  /* it descends from no job */
    TIE_JOB,      /* from the job that `job` and `task` name */
    TIE_SOME_JOB, /* from a job that came and went between two samples */
    TIES,
};

/* What many processes have in common. It has no padding, so it is hashed and compared as bytes. */
struct proc_kind {
    int64_t uid, gid;
    int64_t tie;
    int64_t job, task;               /* as the node knows them, so Slurm's raw id and no task; else UNKNOWN */
    char command[COMMAND_BYTES + 8]; /* filled up with zero bytes */
};

struct proc {
    int64_t kind;   /* its index in the list's kinds */
    int64_t start;  /* an instant */
    int64_t lasted; /* from `start` to the last end; of one process, its elapsed time */
    int64_t count;  /* 1, but for a sum */
    int64_t elapsed, user_cpu, system_cpu;
    int64_t minor_faults, major_faults;
    int64_t failures, kills; /* how many ended with a status other than 0, and by a signal */
    /* Only a single record has these. */
    int64_t flags;
    int64_t pid, parent; /* UNKNOWN in version 2 */
    int64_t tty, wait_status;
    int64_t vsize_kib; /* the kernel's ac_mem: the virtual size at exit; UNKNOWN before that */
};

/* Processes of one host. It owns all that it holds. */
typedef struct proc_list {
    GArray *procs;            /* struct proc */
    GArray *kinds;            /* struct proc_kind, each once */
    GHashTable *users;        /* uid to name, where the host knows one */
    GHashTable *groups;       /* gid to name */
    struct kind_index *index; /* finds a kind in `kinds` */
} proc_list_t;

/* Returns an empty list. Free it with proc_list_free(), which takes NULL too. */
proc_list_t *proc_list_new(void);
void proc_list_free(proc_list_t *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(proc_list_t, proc_list_free)

/* Returns a kind with no tie to a job. The command is cut to the kernel's length. */
struct proc_kind proc_kind_of(int64_t uid, int64_t gid, const char *command);

/* Returns the kind's index in the list, where it is added if it is new. */
int64_t proc_list_kind(proc_list_t *list, const struct proc_kind *kind);

/* Takes from another list the names of users and groups that it lacks. Returns true if there were any. */
bool proc_list_learn_names(proc_list_t *list, const proc_list_t *from);

/* Appends a process of another list, with its kind and names. */
void proc_list_copy(proc_list_t *list, const proc_list_t *from, const struct proc *proc);

/* Gives each uid and gid the name that this machine has for it. Answers are kept for ten minutes. */
void proc_list_look_up_names(proc_list_t *list);

/* Appends one process of this kind, after proc_complete(). */
void proc_list_add(proc_list_t *list, const struct proc_kind *kind, struct proc proc);

/* Returns a hash that is the same for the same record, wherever it was read. Stores hold sums of these. */
uint64_t proc_fingerprint(const proc_list_t *list, const struct proc *proc);

/* Returns true for a name of at most 253 bytes with no blank, comma or bracket, which --host can name. */
bool is_host_name(const char *name);

/* Derives `lasted`, `count`, `failures` and `kills` of one process from the rest. */
static inline void proc_complete(struct proc *proc)
{
    bool has_failed = proc->wait_status > 0;
    bool has_signal = (proc->wait_status & 0x7f) != 0;

    proc->lasted = proc->elapsed;
    proc->count = 1;
    proc->failures = has_failed ? 1 : 0;
    proc->kills = has_failed && has_signal ? 1 : 0;
}

/* Returns the name of an id in a list's `users` or `groups`, or NULL if it has none. */
static inline const char *proc_name_in(GHashTable *names, int64_t id)
{
    return g_hash_table_lookup(names, GUINT_TO_POINTER(id));
}

/* Returns the process at this index. */
static inline struct proc *proc_at(const proc_list_t *list, size_t index)
{
    return &g_array_index(list->procs, struct proc, index);
}

/* Returns the kind of one of the list's processes. */
static inline const struct proc_kind *kind_of(const proc_list_t *list, const struct proc *proc)
{
    return &g_array_index(list->kinds, struct proc_kind, proc->kind);
}

/* Returns the instant at which the process ended, or was last seen. */
static inline int64_t proc_end(const struct proc *proc)
{
    return proc->start + proc->lasted / TICKS;
}
