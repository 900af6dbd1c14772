/* What a job was measured to use. Probes send, and recordings store, these fields under these names. */
#pragma once

#include "model/shape.h"

/* Rates are in thousandths: 1500 millicores are one and a half cores, 1000 permille a fully busy GPU. */
#define MILLI INT64_C(1000)

struct process_sample {
    char *command;
    int64_t pid, threads, millicores, mem_bytes;
};

struct gpu_sample {
    char *uuid, *name; /* none for a GPU that the job was given but that cannot be told from the others */
    int64_t util_permille, mem_bytes, mem_total_bytes, milliwatts;
    int64_t processes; /* of this job */
    bool shared;       /* others use it too, so the figures are those of this job's processes */
};

/* One job on one node. */
struct sample {
    char *source;  /* cgroup2, cgroup1, cgroup1+proc or proc; none if the node gave no answer */
    char *route;   /* how the node was reached */
    char *problem; /* why it gave no answer */
    char *gpu_problem;
    int64_t millicores;           /* since the previous sample */
    int64_t cpu_ms;               /* so far; a lower bound that never falls */
    int64_t oldest_ms;            /* the age of the oldest process: cpu_ms covers at least this long */
    int64_t stray_millicores;     /* of the user's processes that belong to no job */
    int64_t cpus, physical_cores; /* that the job is confined to */
    int64_t mem_bytes;            /* needed: anonymous and shared, without page cache */
    int64_t cache_bytes, mapped_bytes;
    int64_t charged_peak_bytes; /* the kernel's peak, cache included: an upper bound of what was needed */
    int64_t mem_limit_bytes, oom_kills;
    int64_t read_rate, write_rate; /* bytes a second */
    int64_t processes;
    GPtrArray *busiest; /* struct process_sample */
    GPtrArray *gpus;    /* struct gpu_sample */
};

/* One job at one moment. */
struct frame {
    int64_t time_ms;
    GPtrArray *samples; /* one for each of the job's allocations, in their order */
};

extern const struct shape process_sample_shape, gpu_sample_shape, sample_shape, frame_shape;

/* Frees a sample that shape_new() or shape_copy() made. It takes NULL too. */
void sample_free(struct sample *sample);
typedef struct sample sample_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sample_t, sample_free)

/* Frees a frame and its samples. */
void frame_free(struct frame *frame);

/* Returns the mean utilisation of the sample's GPUs, or UNKNOWN unless it is known for each. */
int64_t sample_gpu_permille(const struct sample *sample);

/* Returns the memory in use on all its GPUs, or UNKNOWN unless it is known for each. */
int64_t sample_gpu_mem_bytes(const struct sample *sample);
