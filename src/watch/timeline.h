/* All that is known of one job: its description, its latest frame, and its past in a bounded space. */
#pragma once

#include "model/job.h"
#include "model/job_series.h"

/* When there are this many points, neighbours merge, so a week takes no more room than a quarter-hour. */
#define MAX_POINTS 512

/* Cores, bytes, bytes a second and percent. NaN is unknown. */
struct point {
    float values[METRICS];
};

/* Of the samples in which it was known. */
struct mean {
    double sum, weight;
};

struct gpu_totals {
    struct mean permille;
    int64_t mem_peak_bytes, max_processes;
};

struct node_timeline {
    GArray *points;
    uint32_t readings[METRICS]; /* in the last point */
    int64_t mem_peak_bytes, max_processes;
    struct mean millicores, read_rate, write_rate; /* weighed by milliseconds */
    GHashTable *gpus;                              /* UUID to struct gpu_history */
    struct sample *from_agent;                     /* the last that the node's agent took; else NULL */
    int64_t agent_until_ms; /* up to when that stands in for a probe that gives no answer */
};

struct timeline {
    struct job *job;
    struct frame *latest;
    struct frame *last_busy; /* the last one with a process of the job, if that is not `latest` */
    struct node_timeline *nodes;
    GArray *times_ms; /* of the points */
    size_t frames, frames_per_point;
    int64_t quiet_ms;      /* since the job last had a process; it counts only if the job has one again */
    bool has_agent_series; /* from the nodes' agents */
    bool is_replay;
    bool is_whole_replay; /* and not stopped at a chosen moment */
};

typedef struct timeline timeline_t;

/* These take over what they are given. */
timeline_t *timeline_new(struct job *job);
void timeline_free(timeline_t *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(timeline_t, timeline_free)

/* Returns true if the job is now somewhere else, as after a requeue, in which case its past is dropped. */
bool timeline_set_job(timeline_t *timeline, struct job *job);

/* False if the frame does not fit the job. */
bool timeline_add(timeline_t *timeline, struct frame *frame);

/* True if the job's past matters more than its last moment, which may be that of its winding down. */
bool timeline_is_summed_up(const timeline_t *timeline);

/* The frame to show, for the caller to free: the latest, or one of averages and peaks. May be NULL. */
struct frame *timeline_frame(const timeline_t *timeline);

/* Unknown if it has no weight. */
int64_t mean_of(struct mean mean);

bool frame_has_processes(const struct frame *frame);
