/* What `sync` asks of a scheduler. A new one is a file that defines a `struct history_source`, and one row.
 */
#pragma once

#include "base/error.h"
#include "logs/format.h"
#include "model/batch.h"
#include "model/bookmark.h"
#include "model/capacity.h"
#include "schedulers/priority_control.h"
#include "schedulers/tool.h"

struct history_request {
    struct read_options options; /* with the cluster and the zone */
    const char *log;             /* the accounting log or its folder, if the site has named it */
    /* Stores the records, and then the bookmark. It frees the batch, which may be empty. */
    bool (*deliver)(batch_t *batch, void *data, GError **error);
    void *data;
};

/* A job in the queue, or the waiting tasks of an array. */
struct queued {
    struct run run;
    const char *handle; /* what the scheduler's commands call it */
    bool is_held;       /* in the way that set_hold() holds, by whomever */
    bool is_marked;     /* the scheduler's own record says that corehour held it */
    const char *remark; /* what else stands where that mark goes */
    int64_t priority;   /* what its owner has set its knob to, where owners can */
};

/* The queue at one moment. */
typedef struct snapshot {
    const char *cluster;
    int64_t taken;
    GArray *jobs; /* struct queued */
    GStringChunk *texts;
} snapshot_t;

struct history_source {
    const char *name;       /* that of its adapter */
    bool marks_holds;       /* else the store has to remember which holds are corehour's */
    bool has_inexact_times; /* its queue and its log may give one run slightly different times */

    /* Delivers what has been recorded since the bookmark, and moves that before each delivery. */
    bool (*read_history)(const struct history_request *request, struct bookmark *bookmark, GError **error);
    bool (*read_queue)(const struct history_request *request, snapshot_t *snapshot, GError **error);

    /* Appends struct capacity, oldest first: the present one, and those back to `since` if they are known. */
    bool (*read_capacity)(const struct history_request *request, int64_t since, GArray *capacities,
                          GError **error);

    /* With no reason, it releases the job. */
    bool (*set_hold)(const struct queued *job, const char *reason, GError **error);

    const struct priority_control *control;

    /* The rest is optional. */

    char *(*cluster_name)(GError **error);

    /* Delivers the ends of these runs (struct run), however old their records are. */
    bool (*look_up)(const struct history_request *request, const GArray *runs, GError **error);

    /* Fails if the scheduler hides other users' jobs from this one. */
    bool (*check_sees_all)(GError **error);

    /* A sentence on a setting that keeps some usage out of the history; else NULL. The caller frees it. */
    char *(*find_gap)(void);

    /*
     * For `sync --verify`: the runs that ended in the window, by another route than read_history(). Each has
     * its steps' CPU time and memory as its own. Without this, the history is read afresh.
     */
    batch_t *(*audit)(const struct history_request *request, struct span window, GError **error);
};

extern const struct history_source slurm_history, gridengine_history, pbs_history, torque_history,
    lsf_history;

/* Each adapter has one. */
const struct history_source *history_source_named(const char *name);

snapshot_t *snapshot_new(const char *cluster);
void snapshot_free(snapshot_t *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(snapshot_t, snapshot_free)

/* Copies a waiting, running or suspended job. */
void snapshot_add(snapshot_t *snapshot, const struct queued *job);

/* By the knob's name for each job or task with one of these numbers (int64_t), whether it waits. */
GHashTable *snapshot_handles(const snapshot_t *snapshot, const struct priority_control *control,
                             GHashTable *numbers);

static inline struct queued *snapshot_job(const snapshot_t *snapshot, size_t place)
{
    return &g_array_index(snapshot->jobs, struct queued, place);
}

/* The rest is for the sources. */

/* The same as tool_run(), but the command writes its times in UTC. */
bool history_run(const char *const *argv, struct tool_result *result, GError **error);

/* The instant of such a time, which strptime() reads with this format; else UNKNOWN. */
int64_t history_parse_time(const char *text, const char *format);

/* Runs a command, and gives what it printed if it succeeded. */
char *history_ask(const char *const *argv, GError **error);

/* The same, for a command that is run for its effect. */
bool history_tell(const char *const *argv, GError **error);

/* The set_hold() of Grid Engine and PBS. It stands beside the user's own hold, and the user cannot lift it.
 */
bool history_operator_hold(const struct queued *job, const char *reason, GError **error);

/* Decides whether to keep a record, which it may change. A step that follows a dropped run is offered too. */
typedef bool (*record_filter_fn)(struct run *record, void *data);

struct history_text {
    const char *source; /* for messages */
    const char *type;
    input_t *input;
    record_filter_fn keeps;
    void *data;
};

/* Reads a log with the reader of its type. Delivers all batches but the last, which it returns. */
batch_t *history_read(const struct history_request *request, const struct history_text *text, GError **error);

/*
 * Reads what is new in the files of `folder` whose names begin with `prefix`. It knows a file by its first
 * record, so a log may be renamed, copied, compressed or emptied.
 */
bool history_follow(const struct history_request *request, const char *folder, const char *prefix,
                    const char *type, struct bookmark *bookmark, GError **error);

/* The same for one log and its rotated forms beside it. */
bool history_follow_file(const struct history_request *request, const char *path, const char *type,
                         struct bookmark *bookmark, GError **error);
