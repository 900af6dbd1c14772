/* A run: one attempt of one job or array task. A step is described by the same fields. */
#pragma once

#include "base/amount.h"
#include "base/calendar.h"
#include "model/fields.h"
#include "model/job_id.h"
#include "model/scheduler_kind.h"
#include "model/state.h"

#include <stddef.h>
#include <string.h>

/* The start of a run that ended without starting. */
#define NEVER INT64_C(0)

/* How far a record can be believed. Stores hold these numbers. Runs from format 10 have UNKNOWN. */
enum trust {
    TRUST_FORGEABLE, /* its log has users' text in which a line break can imitate a whole record */
    TRUST_SAFE,      /* it was exported without such text, but perhaps with only some columns */
    TRUST_COMPLETE,  /* it is all that the scheduler has on the run, as `sync` and `sacct --json` give it */
};

/* What `expire` has left of a run. Stores hold these numbers. */
enum archived {
    ARCHIVED_WITHOUT_RESERVATION = 1, /* in format 10, so it is not known whether the run had one */
    ARCHIVED,
};

#define RUN_NUMBERS 53
#define RUN_TEXTS 20

/*
 * A number is UNKNOWN and a text NULL where the log does not say. Times are instants, durations are
 * milliseconds and sizes are bytes. Stores know a field by its index, so add new ones at the end of a list.
 */
struct run {
    union {
        struct {
            int64_t job, task, id_form, state;
            int64_t submit, start, end;
            int64_t elapsed, limit;
            int64_t cores, nodes, gpus, memory; /* allocated, in all */
            int64_t exit_code, signal;
            int64_t cpu, total_cpu;   /* the totals take in the steps; run_add_up() sets them */
            int64_t peak, total_peak; /* the most memory that all tasks held together */
            int64_t raw_id, eligible, suspended;
            int64_t user_cpu, system_cpu, tasks;
            int64_t max_rss, max_vsize; /* of the largest task */
            int64_t minor_faults, major_faults;
            int64_t server_code; /* PBS's negative exit status, without its sign */
            int64_t uid, gid, scheduler;
            union {
                int64_t seen;   /* when the scheduler last said that it had not ended; it counts up to then */
                int64_t repeat; /* of an ended run with no times: how many just like it came before */
            };
            int64_t cost; /* in amounts, less refunds; unknown where it is one credit for each core-hour */
            int64_t gpu_peak, total_gpu_peak; /* the highest utilisation that any task saw, in percent */
            int64_t gpu_use;     /* the part of its GPU time that agents found busy, in millionths */
            int64_t gpu_sampled; /* how long they sampled it for that, summed over its nodes */
            union {
                int64_t is_torque; /* of SCHEDULER_PBS: 1 if the run shows that it is Torque's */
                int64_t core_time; /* of SCHEDULER_SLURM: cores times run time, if the log has only that */
            };
            int64_t archived;    /* enum archived, while an archive has its detail; the totals then stay */
            int64_t first_start; /* only in the later parts of a resized job: when its first part began */
            int64_t trust;       /* enum trust */
            int64_t energy;      /* in joules, of all of its nodes, whoever else ran on them */
            int64_t billing;     /* Slurm's own price for an hour of it */
            int64_t gpu_memory;  /* the most that one task held on its GPUs */
            int64_t priced_gpus; /* set while it keeps a price from format 10: of so many untyped GPUs */
            int64_t log_offset;  /* of an unfinished run: a day plus the seconds that its log's zone is ahead
                                    of UTC */
            int64_t priced_cores, priced_nodes, priced_memory; /* the rest of the size behind that price */
            int64_t naming;   /* a hash of the config's [resources], if that has named its resources */
            int64_t named_at; /* only in an archive: when its user and project had these names */
        };
        int64_t numbers[RUN_NUMBERS];
    };
    union {
        struct {
            const char *name, *hosts;
            const char *step;      /* NULL for a run */
            const char *range;     /* of ID_RANGE, such as "4-9,11%2" */
            const char *odd_state; /* of STATE_UNRECOGNISED */
            const char *comment, *work_dir, *reservation;
            const char *cluster, *user, *group, *account, *project, *wckey, *partition, *qos;
            const char *billed;                /* the project, once it is charged or reassigned */
            const char *blocker;               /* what a waiting job waits for, other than its turn */
            const char *gpu_types, *resources; /* model/run_resources.h describes these */
        };
        const char *texts[RUN_TEXTS];
    };
    fields_t weak;      /* the set of fields that are second best, such as what was requested */
    fields_t early;     /* the set of fields seen only before the run had ended */
    fields_t forgeable; /* of a trusted run: the set of fields that only forgeable records gave */
    struct run *steps;
    size_t step_count;
    size_t line; /* in its log */
};

/* In a set of fields, the numbers come first and the texts begin at this index. */
#define FIRST_TEXT_BIT ((size_t)FIELD_WORDS / 2 * 64)
#define NUMBER_INDEX(field) (offsetof(struct run, field) / sizeof(int64_t))
#define NUMBER_BIT(field) field_bit(NUMBER_INDEX(field))
#define TEXT_INDEX(field) ((offsetof(struct run, field) - offsetof(struct run, texts)) / sizeof(char *))
#define TEXT_BIT(field) field_bit(FIRST_TEXT_BIT + TEXT_INDEX(field))

#define NUMBER_FIELDS fields_below(RUN_NUMBERS)
#define TEXT_FIELDS (fields_below(FIRST_TEXT_BIT + RUN_TEXTS) & ~fields_below(FIRST_TEXT_BIT))
#define ALL_FIELDS (NUMBER_FIELDS | TEXT_FIELDS)

#define ID_FIELDS                                                                                            \
    (NUMBER_BIT(job) | NUMBER_BIT(task) | NUMBER_BIT(id_form) | TEXT_BIT(range) | TEXT_BIT(step))
#define RESOURCE_FIELDS (NUMBER_BIT(gpus) | NUMBER_BIT(billing) | TEXT_BIT(gpu_types) | TEXT_BIT(resources))
#define SIZE_FIELDS (NUMBER_BIT(cores) | NUMBER_BIT(nodes) | NUMBER_BIT(memory) | RESOURCE_FIELDS)
#define PRICED_FIELDS                                                                                        \
    (NUMBER_BIT(priced_gpus) | NUMBER_BIT(priced_cores) | NUMBER_BIT(priced_nodes) |                         \
     NUMBER_BIT(priced_memory))
#define TIME_FIELDS (NUMBER_BIT(submit) | NUMBER_BIT(start) | NUMBER_BIT(end))

/* What many runs have in common: whose they are, where they ran, and on which types of GPU. */
#define PROFILE_FIELDS                                                                                       \
    (NUMBER_BIT(uid) | NUMBER_BIT(gid) | NUMBER_BIT(scheduler) | TEXT_BIT(cluster) | TEXT_BIT(user) |        \
     TEXT_BIT(group) | TEXT_BIT(account) | TEXT_BIT(project) | TEXT_BIT(wckey) | TEXT_BIT(partition) |       \
     TEXT_BIT(qos) | TEXT_BIT(billed) | TEXT_BIT(gpu_types))

/* Makes every field unknown. */
void run_init(struct run *run);

/* Returns the set of the fields that are known. */
fields_t run_known_fields(const struct run *run);

/* Returns the set of those among `fields` that are known. */
fields_t run_known_among(const struct run *run, fields_t fields);

/* Returns true if any of these fields is only second best. */
static inline bool run_is_weak(const struct run *run, fields_t fields)
{
    return any_field(run->weak & fields);
}

/* Returns true if two texts are equal, or both are NULL. */
static inline bool texts_are_same(const char *a, const char *b)
{
    if (a == b || !a || !b)
        return a == b;
    return strcmp(a, b) == 0;
}

/* Returns true if two runs are equal in all but their steps and lines. */
bool run_is_same(const struct run *a, const struct run *b);

/* Copies the texts that the run borrows into the chunk, but not those of its steps. */
void run_keep_texts(struct run *run, GStringChunk *texts);

/* Returns true if the run's state is a way of having ended. */
static inline bool run_has_ended(const struct run *run)
{
    return state_has_ended(run->state);
}

/* Returns true if the run has a start, and that is not NEVER. */
static inline bool run_has_started(const struct run *run)
{
    return run->start > NEVER;
}

/* Returns true if its submission, start or end is known. */
static inline bool run_has_times(const struct run *run)
{
    return is_known(run->submit) || is_known(run->start) || is_known(run->end);
}

/* Returns true for one of the runs that a resized job is stored as. model/resize.h has the rules. */
static inline bool run_is_part(const struct run *run)
{
    return run->state == STATE_RESIZING || is_known(run->first_start);
}

/* Returns true for a run from an export with no State column, where a resized part just seems ended. */
static inline bool run_lacks_state(const struct run *run)
{
    return run->state == STATE_ENDED && run_is_weak(run, NUMBER_BIT(state));
}

/* Returns the run time in milliseconds: the scheduler's own figure, else end minus start, else UNKNOWN. */
int64_t run_time(const struct run *run);

/* Returns cores times run time, in milliseconds, or UNKNOWN. */
int64_t run_core_time(const struct run *run);

/* When a run began and ended. Both are UNKNOWN if it cannot be dated. */
struct span {
    int64_t from, until;
};

/* Returns when the run began and ended. One that has not ended lasts until LAST_TIME. */
struct span run_span(const struct run *run);

/* Returns true if the run counts in sums. If unfinished, the live scheduler must have been seen to run it. */
static inline bool run_has_usage(const struct run *run)
{
    return run_has_ended(run) ||
           (run_has_started(run) && run->seen > run->start && run->state != STATE_UNRECOGNISED);
}

/* Returns the same as run_span(), but an unfinished run lasts only up to when it was seen. */
static inline struct span run_usage_span(const struct run *run)
{
    return run_has_ended(run) ? run_span(run) : (struct span){ .from = run->start, .until = run->seen };
}

/* Returns the seconds from submission to start, or UNKNOWN. Only a resized job's first part has waited. */
int64_t run_wait(const struct run *run);

/* Returns true if an ended run has had a time in the queue, whether or not its log says how long. */
static inline bool run_has_queued(const struct run *run)
{
    return run->start != NEVER && !is_known(run->first_start) && run->state != STATE_REVOKED;
}

/* Returns the part of that wait in which the run was eligible, or UNKNOWN if the log does not say. */
int64_t run_time_in_queue(const struct run *run);

/*
 * Returns the milliseconds that count against the time limit. That is the run time of the whole job, so of a
 * resized job's parts all but the last give UNKNOWN.
 */
int64_t run_time_against_limit(const struct run *run);

/* Returns the name of the run's state, or NULL if the log does not say. */
const char *run_state_name(const struct run *run);

/* Returns true if the id names the run, or one of the waiting tasks that it stands for. Steps are ignored. */
bool run_has_id(const struct run *run, const struct job_id *id);

/* Appends the run's id in Slurm's spelling: 12, 12_3, 12_[4-9] or 12+1. */
void run_append_id(GString *out, const struct run *run);

/* Returns how many array tasks the run stands for, which is 1 unless it is a range. */
int64_t run_task_count(const struct run *run);

/*
 * Sets the totals from the run's own figures and its steps'. An archived run drops those instead, and a part
 * keeps the totals that resize_share_totals() gave it.
 */
void run_add_up(struct run *run);

/* Forgets all but what reports, charges and matching need. */
void run_drop_detail(struct run *run);

/*
 * Returns true if the run's own figures leave out its steps'. Grid Engine's tasks each hold their own usage,
 * whereas a Slurm job's figures already include its steps'.
 */
static inline bool run_excludes_steps(const struct run *run)
{
    return run->scheduler == SCHEDULER_GRID_ENGINE;
}

/* Returns the run's own figure at numbers[field], completed by the sum of its steps'. It may be UNKNOWN. */
int64_t run_sum_with_steps(const struct run *run, size_t field);

/* Returns the highest memory use of the run and its steps, in bytes, or UNKNOWN. */
int64_t run_peak_with_steps(const struct run *run);

/* Returns the highest GPU utilisation of the run and its steps, in percent, or UNKNOWN. */
int64_t run_gpu_peak_with_steps(const struct run *run);
