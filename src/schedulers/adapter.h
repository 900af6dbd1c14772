/* What corehour asks of a scheduler. A new one is a file that defines a `struct adapter`, and one row. */
#pragma once

#include "base/error.h"
#include "logs/format.h"
#include "model/job.h"

/* The name of the steps that run probes. */
#define PROBE_STEP_NAME "corehour"

/* Its texts are only borrowed. */
struct query {
    const char *id; /* a job, an array or a task; NULL for all of the user's unfinished jobs */
    const char *user;
    const char *gpu_resource; /* Grid Engine's name for a GPU, if not "gpu" */
    bool gpus_per_job;        /* and not per slot */
};

struct adapter {
    const char *name;  /* the value of --scheduler */
    const char *title; /* for people */
    char task_mark;    /* what stands between an array's id and a task's number */
    bool (*is_here)(void);

    /* The id of the job that this process runs in, or NULL. */
    char *(*enclosing_job)(void);

    /*
     * Appends what the scheduler still has in its queue: nothing for an unknown id, and each task for an
     * array. Where the answer is one started job, it has its allocations.
     */
    bool (*describe)(const struct query *query, GPtrArray *jobs, GError **error);

    /* The rest is optional. */

    /* Reads the accounting records of one job or array, where `describe` does not know ended jobs well. */
    bool (*read_history)(const char *id, const struct read_options *options, const struct sink *sink,
                         GError **error);

    /* Fills in cpu_ms and mem_used_bytes, where they take a further question. */
    void (*add_usage)(struct job *job);

    /* Appends the words that start a command once on each of these allocations, as a part of the job. */
    void (*step_command)(const struct job *job, const GPtrArray *allocations, GPtrArray *argv);

    /* The variable that tells such a command the name of its node. */
    const char *node_variable;
};

extern const struct adapter slurm_adapter, pbs_adapter, torque_adapter, gridengine_adapter, lsf_adapter;

/* Ends with NULL. */
extern const struct adapter *const adapters[];

/* The one named; with NULL, the one whose job this runs in, else the first whose commands work here. */
const struct adapter *adapter_choose(const char *name, GError **error);

/* The file that qacct reads. */
char *gridengine_accounting_path(void);

/* True for text that could be a job's id or a node's name, and that no command would take for an option. */
bool is_plain_name(const char *text);

/* A copy of a scheduler's text, or NULL if that is empty or one of its words for "none". */
char *text_unless_none(const char *text);

/* UNKNOWN for NULL, and for anything else that is not wholly such a thing. */
int64_t count_or_unknown(const char *text);
int64_t size_or_unknown(const char *text, int64_t unit);
int64_t duration_or_unknown(const char *text);

/* The instant of a local time that strptime() reads with this format. */
int64_t local_time_or_unknown(const char *text, const char *format);
