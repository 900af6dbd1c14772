/*
 * A track: what an agent sampled of one job on one node, for as long as the job stayed there. Its totals are
 * exact however long it lasts, and its course over time gets coarser so as to fit a bounded space.
 */
#pragma once

#include "model/sample.h"

#define MOST_STRETCHES 240
#define MOST_TRACK_GPUS 64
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

struct stretch {
    int64_t until_ms, span_ms;
    int64_t values[METRICS];
};

#define TRACK_GPU_NUMBERS 9

/* Stores know the numbers of these two by their places. */
struct track_gpu {
    char uuid[GPU_TEXT_BYTES], name[GPU_TEXT_BYTES];
    union {
        struct {
            int64_t permille, mem_bytes, processes, milliwatts; /* in the last sample */
            int64_t busy_ms, mem_peak_bytes, most_processes;
            int64_t mem_total_bytes, is_shared;
        };
        int64_t numbers[TRACK_GPU_NUMBERS];
    };
};

#define TRACK_NUMBERS (20 + 4 * METRICS)
#define TRACK_TEXTS 4

typedef struct track {
    union {
        struct {
            char *cluster, *host, *user, *source;
        };
        char *texts[TRACK_TEXTS];
    };
    union {
        struct {
            int64_t scheduler, job, task, uid; /* as the node knows them, so Slurm's raw id and no task */
            int64_t earlier_tracks;            /* of this job on this node */
            int64_t first_ms, last_ms, interval_ms;
            int64_t watched_since_ms; /* its node had been sampled without a break since then */
            int64_t saw_end;          /* 1 if the node's next sample came in time, and lacked the job */
            int64_t resolution_ms;    /* neighbouring stretches that together are no longer become one */
            int64_t cpu_counter_ms, cpus, cache_bytes, mem_limit_bytes, processes; /* in the last sample */
            int64_t charged_peak_bytes, oom_kills, most_processes, most_gpus;
            int64_t latest[METRICS], peaks[METRICS];
            /* A value times the seconds that it held, so CPU milliseconds, bytes and GPU milliseconds. */
            int64_t amounts[METRICS];
            int64_t timed_ms[METRICS]; /* how long it was known */
        };
        int64_t numbers[TRACK_NUMBERS];
    };
    GArray *stretches; /* struct stretch, in order */
    GArray *gpus;      /* struct track_gpu, of those that can be told apart */
} track_t;

/* It has no samples. With `like`, it is of the same job and node. */
track_t *track_new(const track_t *like);
void track_free(track_t *track);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(track_t, track_free)

GPtrArray *track_list_new(void);

/* True if no sample can have been lost between two that are so far apart. */
static inline bool is_unbroken(int64_t gap_ms, int64_t interval_ms)
{
    return gap_ms <= interval_ms * 5 / 2;
}

/* The time must be later than the track's last. */
void track_add_sample(track_t *track, int64_t time_ms, const struct sample *sample);

/* Adds a time in which the node was watched and had nothing of the job. It does nothing if that is empty. */
void track_add_absence(track_t *track, int64_t from_ms, int64_t until_ms);

/* Takes in a later track of the same node. */
void track_append(track_t *track, const track_t *later);

/* Merges stretches until there are at most MOST_STRETCHES. */
void track_compact(track_t *track);

/* Keeps only the stretches within these times. The totals are then only as exact as those are. */
void track_clip(track_t *track, int64_t from_ms, int64_t until_ms);

/* Its peak or its mean, whichever the metric keeps. */
int64_t track_overall(const track_t *track, enum metric metric);

/* The mean of one of its GPUs. */
int64_t track_gpu_permille(const track_t *track, const struct track_gpu *gpu);

static inline struct stretch *track_stretch(const track_t *track, size_t place)
{
    return &g_array_index(track->stretches, struct stretch, place);
}

static inline struct track_gpu *track_gpu(const track_t *track, size_t place)
{
    return &g_array_index(track->gpus, struct track_gpu, place);
}

/* A node on which the job never had a GPU says nothing of GPUs. */
static inline bool track_tells(const track_t *track, enum metric metric)
{
    return metric < METRIC_GPU || track->most_gpus > 0;
}

/* Tracks on one axis of time. A slot ends `step_ms` after the one before it. */
struct time_axis {
    int64_t from_ms, step_ms;
    size_t slots;
};

struct time_axis tracks_axis(const GPtrArray *tracks);

static inline int64_t axis_time_ms(struct time_axis axis, size_t slot)
{
    return axis.from_ms + ((int64_t)slot + 1) * axis.step_ms;
}

/* Returns the track's metrics for each slot in turn. NaN is unknown. */
double *track_resample(const track_t *track, struct time_axis axis);
