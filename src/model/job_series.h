/*
 * A job series: what an agent sampled of one job on one node, for as long as the job stayed there. Its totals
 * are exact however long it lasts. Its course over time is kept in buckets, which get longer so as to fit a
 * bounded space.
 */
#pragma once

#include "model/idle_marks.h"
#include "model/sample.h"

#define MAX_BUCKETS 240
#define MAX_SERIES_GPUS 64
#define GPU_TEXT_BYTES 96
#define LARGEST_READING (INT64_C(1) << 50)

/*
 * What a series measures. The units are millicores, bytes, bytes a second, and the permille and bytes of all
 * the job's GPUs together.
 */
enum metric {
    METRIC_CORES,
    METRIC_MEMORY,
    METRIC_READ,
    METRIC_WRITE,
    METRIC_GPU,
    METRIC_GPU_MEMORY,
    METRICS
};

/* Returns true if a bucket keeps the metric's peak, as it does for memory, and false if it keeps the mean. */
static inline bool metric_keeps_peak(enum metric metric)
{
    return metric == METRIC_MEMORY || metric == METRIC_GPU_MEMORY;
}

/* One or more neighbouring samples. It covers the `span_ms` that end at `until_ms`. */
struct bucket {
    int64_t until_ms, span_ms;
    int64_t values[METRICS];
};

#define SERIES_GPU_NUMBERS 9

/* One GPU of a series. Stores know its numbers by their order. */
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

/* Stores know its texts and numbers by their order too. */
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
            int64_t earlier_series_count;      /* how many this job has had on this node before */
            int64_t first_ms, last_ms, interval_ms;
            int64_t watched_since_ms; /* its node had been sampled without a break since then */
            int64_t saw_end;          /* 1 if the node's next sample came in time, and lacked the job */
            int64_t resolution_ms;    /* two buckets become one if that is no longer than this */
            int64_t cpu_counter_ms, cpus, cache_bytes, mem_limit_bytes, processes; /* in the last sample */
            int64_t charged_peak_bytes, oom_kills, max_processes, max_gpus;
            int64_t latest[METRICS], peaks[METRICS];
            /* A value times the seconds that it held, so CPU milliseconds, bytes and GPU milliseconds. */
            int64_t amounts[METRICS];
            int64_t timed_ms[METRICS]; /* how long it was known */
        };
        int64_t numbers[SERIES_NUMBERS];
    };
    struct idle_marks idle; /* only while the series is open */
    GArray *buckets;        /* struct bucket, in order */
    GArray *gpus;           /* struct series_gpu, of those that can be told apart */
} job_series_t;

/*
 * Returns a series with no samples. Unless `like` is NULL, it is of the same job and node as that. Free it
 * with job_series_free(), which takes NULL too.
 */
job_series_t *job_series_new(const job_series_t *like);
void job_series_free(job_series_t *series);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job_series_t, job_series_free)

/* Returns an empty array that owns its series. The caller frees it. */
GPtrArray *job_series_list_new(void);

/* Returns true if no sample can have been lost between two that are so far apart. */
static inline bool is_unbroken(int64_t gap_ms, int64_t interval_ms)
{
    return gap_ms <= interval_ms * 5 / 2;
}

/* Adds a sample, whose time must be later than the series' last. */
void job_series_add_sample(job_series_t *series, int64_t time_ms, const struct sample *sample);

/* Adds a time in which the node was watched and had nothing of the job. It does nothing if that is empty. */
void job_series_add_absence(job_series_t *series, int64_t from_ms, int64_t until_ms);

/* Adds the totals, buckets and GPUs of a later series of the same node. */
void job_series_append(job_series_t *series, const job_series_t *later);

/* Merges buckets until there are at most MAX_BUCKETS. */
void job_series_compact(job_series_t *series);

/* Keeps only the buckets within these times. The totals are then only as exact as those buckets are. */
void job_series_clip(job_series_t *series, int64_t from_ms, int64_t until_ms);

/* Returns the metric's peak or its mean, whichever it keeps, over the whole series. It may be UNKNOWN. */
int64_t job_series_overall(const job_series_t *series, enum metric metric);

/* Returns the mean utilisation of one of the series' GPUs, or UNKNOWN. */
int64_t job_series_gpu_permille(const job_series_t *series, const struct series_gpu *gpu);

/* Returns the bucket at this index. */
static inline struct bucket *series_bucket(const job_series_t *series, size_t index)
{
    return &g_array_index(series->buckets, struct bucket, index);
}

/* Returns the GPU at this index. */
static inline struct series_gpu *series_gpu(const job_series_t *series, size_t index)
{
    return &g_array_index(series->gpus, struct series_gpu, index);
}

/* Returns false for the GPU metrics of a node on which the job never had a GPU, and otherwise true. */
static inline bool job_series_has_metric(const job_series_t *series, enum metric metric)
{
    return metric < METRIC_GPU || series->max_gpus > 0;
}

/* An axis of time that several series share. A slot ends `step_ms` after the one before it. */
struct time_axis {
    int64_t from_ms, step_ms;
    size_t slots;
};

/* Returns an axis of at most MAX_BUCKETS slots that covers all the series. */
struct time_axis job_series_axis(const GPtrArray *series_list);

/* Returns the time at which a slot ends. */
static inline int64_t axis_time_ms(struct time_axis axis, size_t slot)
{
    return axis.from_ms + ((int64_t)slot + 1) * axis.step_ms;
}

/* Returns the series' METRICS values for each slot in turn, with NaN for unknown. The caller frees them. */
double *job_series_resample(const job_series_t *series, struct time_axis axis);
