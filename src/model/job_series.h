/*
 * A track: what an agent sampled of one job on one node, for as long as the job stayed there. Its totals are
 * exact however long it lasts, and its course over time gets coarser so as to fit a bounded space.
 */
#pragma once

#include "model/sample.h"

#define MAX_BUCKETS 240
#define MAX_SERIES_GPUS 64
#define GPU_TEXT_BYTES 96
#define LARGEST_READING (INT64_C(1) << 50)

/* Millicores, bytes, bytes a second, and the permille and bytes of all its GPUs together. */
enum metric {
    METRIC_CORES,
    METRIC_MEMORY,
    METRIC_READ,
    METRIC_WRITE,
    METRIC_GPU,
    METRIC_GPU_MEMORY,
    METRICS
};

/* Over a stretch of time, memory keeps its peak and the rest its mean. */
static inline bool metric_keeps_peak(enum metric metric)
{
    return metric == METRIC_MEMORY || metric == METRIC_GPU_MEMORY;
}

struct bucket {
    int64_t until_ms, span_ms;
    int64_t values[METRICS];
};

#define SERIES_GPU_NUMBERS 9

/* Stores know the numbers of these two by their places. */
struct series_gpu {
    char uuid[GPU_TEXT_BYTES], name[GPU_TEXT_BYTES];
    union {
        struct {
            int64_t permille, mem_bytes, processes, milliwatts; /* in the last sample */
            int64_t busy_ms, mem_peak_bytes, max_processes;
            int64_t mem_total_bytes, is_shared;
        };
        int64_t numbers[SERIES_GPU_NUMBERS];
    };
};

#define SERIES_NUMBERS (20 + 4 * METRICS)
#define SERIES_TEXTS 4

typedef struct job_series {
    union {
        struct {
            char *cluster, *host, *user, *source;
        };
        char *texts[SERIES_TEXTS];
    };
    union {
        struct {
            int64_t scheduler, job, task, uid; /* as the node knows them, so Slurm's raw id and no task */
            int64_t earlier_series_list;       /* of this job on this node */
            int64_t first_ms, last_ms, interval_ms;
            int64_t watched_since_ms; /* its node had been sampled without a break since then */
            int64_t saw_end;          /* 1 if the node's next sample came in time, and lacked the job */
            int64_t resolution_ms;    /* neighbouring stretches that together are no longer become one */
            int64_t cpu_counter_ms, cpus, cache_bytes, mem_limit_bytes, processes; /* in the last sample */
            int64_t charged_peak_bytes, oom_kills, max_processes, max_gpus;
            int64_t latest[METRICS], peaks[METRICS];
            /* A value times the seconds that it held, so CPU milliseconds, bytes and GPU milliseconds. */
            int64_t amounts[METRICS];
            int64_t timed_ms[METRICS]; /* how long it was known */
        };
        int64_t numbers[SERIES_NUMBERS];
    };
    GArray *buckets; /* struct bucket, in order */
    GArray *gpus;    /* struct series_gpu, of those that can be told apart */
} job_series_t;

/* It has no samples. With `like`, it is of the same job and node. */
job_series_t *job_series_new(const job_series_t *like);
void job_series_free(job_series_t *series);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job_series_t, job_series_free)

GPtrArray *job_series_list_new(void);

/* True if no sample can have been lost between two that are so far apart. */
static inline bool is_unbroken(int64_t gap_ms, int64_t interval_ms)
{
    return gap_ms <= interval_ms * 5 / 2;
}

/* The time must be later than the track's last. */
void job_series_add_sample(job_series_t *series, int64_t time_ms, const struct sample *sample);

/* Adds a time in which the node was watched and had nothing of the job. It does nothing if that is empty. */
void job_series_add_absence(job_series_t *series, int64_t from_ms, int64_t until_ms);

/* Takes in a later track of the same node. */
void job_series_append(job_series_t *series, const job_series_t *later);

/* Merges stretches until there are at most MAX_BUCKETS. */
void job_series_compact(job_series_t *series);

/* Keeps only the stretches within these times. The totals are then only as exact as those are. */
void job_series_clip(job_series_t *series, int64_t from_ms, int64_t until_ms);

/* Its peak or its mean, whichever the metric keeps. */
int64_t job_series_overall(const job_series_t *series, enum metric metric);

/* The mean of one of its GPUs. */
int64_t job_series_gpu_permille(const job_series_t *series, const struct series_gpu *gpu);

static inline struct bucket *series_bucket(const job_series_t *series, size_t place)
{
    return &g_array_index(series->buckets, struct bucket, place);
}

static inline struct series_gpu *series_gpu(const job_series_t *series, size_t place)
{
    return &g_array_index(series->gpus, struct series_gpu, place);
}

/* A node on which the job never had a GPU says nothing of GPUs. */
static inline bool job_series_tells(const job_series_t *series, enum metric metric)
{
    return metric < METRIC_GPU || series->max_gpus > 0;
}

/* Tracks on one axis of time. A slot ends `step_ms` after the one before it. */
struct time_axis {
    int64_t from_ms, step_ms;
    size_t slots;
};

struct time_axis job_series_axis(const GPtrArray *series_list);

static inline int64_t axis_time_ms(struct time_axis axis, size_t slot)
{
    return axis.from_ms + ((int64_t)slot + 1) * axis.step_ms;
}

/* Returns the track's metrics for each slot in turn. NaN is unknown. */
double *job_series_resample(const job_series_t *series, struct time_axis axis);
