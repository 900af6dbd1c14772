/*
 * All that corehour knows of a scheduler and asks of it. Each folder beside this file fills in one `struct
 * scheduler`, and list.c lists them.
 */
#pragma once

#include "base/config.h"
#include "base/error.h"
#include "logs/format.h"
#include "model/batch.h"
#include "model/bookmark.h"
#include "model/capacity.h"
#include "model/job.h"
#include "model/snapshot.h"
#include "schedulers/account_control.h"
#include "schedulers/marks.h"
#include "schedulers/priority_control.h"
#include "schedulers/trials.h"

/* The name of the steps that run probes. */
#define PROBE_STEP_NAME "corehour"

#define HOLDS_AT_ONCE 20 /* few enough to be done in time where the scheduler limits the rate of requests */

/* Which jobs to describe. The texts are only borrowed. */
struct query {
    const char *id; /* a job, an array or a task; NULL for all of the user's unfinished jobs */
    const char *user;
    const char *gpu_resource; /* Grid Engine's name for a GPU, if not "gpu" */
    bool gpus_per_job;        /* a request for that counts once, and not for each slot */
};

/* How to read a scheduler's history, and where its records go. */
struct history_request {
    struct read_options options; /* with the cluster and the zone */
    const char *log;             /* the accounting log or its folder, if the site has named it */
    /* Stores the records, and then the bookmark. It frees the batch, which may be empty. */
    bool (*deliver)(batch_t *batch, void *data, GError **error);
    void *data;
};

/* What a request for memory covers. */
enum memory_scope { MEMORY_PER_NODE, MEMORY_PER_JOB, MEMORY_PER_CORE };

/* How a scheduler's job scripts ask for things, so that advice can give the line to put there. */
struct directives {
    /* Each is a line with one %s for the amount, or NULL if scripts cannot ask for that. */
    const char *nodes, *cores, *memory, *time;
    const char *partition; /* the same, for the name of a partition or queue */

    /* Returns the line for so many GPUs of a type, or with NULL of any. The caller frees it. */
    char *(*gpus)(const struct job *job, int64_t count, const char *type);

    enum memory_scope memory_scope;
    bool sizes_end_in_b;     /* 4GB, and not 4G */
    bool times_omit_seconds; /* 1:30, and not 1:30:00 */
};

/* A command's output that people take for a log. It is known by two texts that are both in it. */
struct mistaken_log {
    const char *sign, *other_sign;
    const char *advice; /* says what it is, and what to import instead */
};

/*
 * Only the first four fields are required. Each later group is one ability, which a scheduler has either
 * whole, but for the fields that are called optional, or not at all. Callers ask scheduler_require() first.
 */
struct scheduler {
    const char *name;  /* the value of --scheduler */
    const char *title; /* for people */
    enum scheduler_kind kind;
    char task_mark; /* what stands between an array's id and a task's number, as users write them */

    /* Reading logs, for `import` and `--file`. Each of these is optional. */

    const struct format *const *formats;      /* ends with NULL */
    const struct mistaken_log *mistaken_logs; /* ends with a row of zeros */

    /* Sets the options that the scheduler's section of the config gives. They borrow from the config. */
    void (*read_settings)(const config_t *config, struct read_options *options);

    /* Being found without --scheduler. Each of these is optional. */

    const char *command; /* its best-known command, to name when no scheduler is found */

    /* Returns true if its commands work on this machine. */
    bool (*is_here)(void);

    /* Returns the id of the job that this process runs in, or NULL. The caller frees it. */
    char *(*enclosing_job)(void);

    /* CAN_DESCRIBE_JOBS, for `job`. */

    /*
     * Appends a struct job for each match that is still in the queue: none for an unknown id, and each task
     * for an array. Where the answer is one started job, it has its allocations.
     */
    bool (*describe)(const struct query *query, GPtrArray *jobs, GError **error);

    /* Optional. Reads the accounting records of one job or array, where describe() forgets ended jobs. */
    bool (*read_job_records)(const char *id, const struct read_options *options, const struct sink *sink,
                             GError **error);

    /* Optional. Fills in cpu_ms and mem_used_bytes, where they take a further command. */
    void (*add_usage)(struct job *job);

    /* Optional. Appends the words that start a command once on each allocation, as a step of the job. */
    void (*step_command)(const struct job *job, const GPtrArray *allocations, GPtrArray *argv);
    const char *node_variable; /* tells such a command the name of its node */
    const char *step_variable; /* is set inside any step, which may have only some of the job's GPUs */

    /* CAN_SYNC, for `sync`. */

    /* Delivers what has been recorded since the bookmark, and moves the bookmark before each delivery. */
    bool (*read_history)(const struct history_request *request, struct bookmark *bookmark, GError **error);

    /* Sets the snapshot's time, and adds every user's unfinished jobs to it. */
    bool (*read_queue)(const struct history_request *request, snapshot_t *snapshot, GError **error);
    bool has_inexact_times; /* the queue and the history may give one run slightly different times */

    /*
     * Adds with capacities_add() the cluster's capacities, oldest first: those back to `since` if they are
     * known, and the present one. Then it adds the present one of every partition, or of none.
     */
    bool (*read_capacity)(const struct history_request *request, int64_t since, GArray *capacities,
                          GError **error);

    /* Optional. Returns the scheduler's own name for the cluster, or NULL on failure. The caller frees it. */
    char *(*cluster_name)(GError **error);

    /* Optional. Delivers the ends of these runs (struct run), however old their records are. */
    bool (*look_up)(const struct history_request *request, const GArray *runs, GError **error);

    /* Optional. Fails if the scheduler hides other users' jobs from this user. */
    bool (*check_sees_all)(GError **error);

    /*
     * Optional. Returns a sentence about a setting that keeps some usage out of the history, or NULL if there
     * is none. The caller frees it.
     */
    char *(*find_gap)(void);

    /*
     * Optional, for `doctor`. Appends sentences about named resources that the history leaves out. `priced`
     * has the names of those with a price. The array frees the sentences.
     */
    void (*find_untracked)(GList *priced, GPtrArray *warnings);

    /*
     * Optional, for `sync --verify`, which otherwise reads the history afresh. Returns the runs that ended in
     * the window, found by another route than read_history(). Each has its steps' CPU time and memory as its
     * own. The caller frees the batch.
     */
    batch_t *(*audit)(const struct history_request *request, struct span window, GError **error);

    /* CAN_HOLD_JOBS, for the waiting jobs that the bank refuses. */

    /*
     * Holds the job for this reason, or releases it if the reason is NULL. Fails with ERROR_REFUSED if the
     * scheduler refuses for this job alone.
     */
    bool (*set_hold)(const struct queued *job, const char *reason, GError **error);

    /*
     * Optional. Does what set_hold() does for up to HOLDS_AT_ONCE jobs or arrays, whose remarks and is_held
     * are alike. On failure any of them may have been set.
     */
    bool (*set_holds)(const struct queued *const *jobs, size_t count, const char *reason, GError **error);
    bool marks_holds; /* its queue shows which holds are corehour's; else the store has to remember them */

    /* CAN_CANCEL_JOBS, for the running jobs that stay idle. */

    /* Returns the set of the handles of the started jobs that are not interactive. The caller frees it. */
    GHashTable *(*list_batch_jobs)(GError **error);

    /* Cancels just this attempt of a job. Fails with ERROR_CONFLICT if that is no longer running. */
    bool (*cancel)(const struct queued *job, GError **error);

    /* CAN_ORDER_QUEUE, for `share apply`. */
    const struct priority_control *control;

    /* CAN_MANAGE_ACCOUNTS, for `project apply`. */
    const struct account_control *accounts;

    /* CAN_BE_PROBED, for measuring its jobs on their nodes. */
    const struct job_marks *marks;

    /* Optional. Without these, `doctor` proves nothing of its hooks and of the rights that it gives. */
    const struct trials *trials;

    /* Optional. Without these, advice on a job suggests no line for its script. */
    const struct directives *directives;
};

enum scheduler_ability {
    CAN_DESCRIBE_JOBS,
    CAN_SYNC,
    CAN_HOLD_JOBS,
    CAN_CANCEL_JOBS,
    CAN_ORDER_QUEUE,
    CAN_MANAGE_ACCOUNTS,
    CAN_BE_PROBED
};

/* Returns true if the scheduler has the ability. Else it fails with ERROR_USAGE, and says what is missing. */
MUST_CHECK bool scheduler_require(const struct scheduler *scheduler, enum scheduler_ability ability,
                                  GError **error);
