/*
 * Since when each sample of a job on one node has shown it idle. A series' buckets cannot tell that, since
 * merging them rounds short work away and covers gaps. So the marks are kept as the samples arrive.
 */
#pragma once

#include "model/sample.h"

/* A job's cores on a node are idle while all together use less than this, and it moves fewer bytes. */
#define WORKING_MILLICORES 20
#define WORKING_BYTES_A_SECOND (64 * KIB)

/* What can be idle. Stores hold these numbers. */
enum idle_part {
    IDLE_GPUS,
    IDLE_CORES, /* which takes in any GPUs, since a core may sleep while it waits for one */
    IDLE_PARTS,
};

struct idle_marks {
    /* The time of the first sample of the present idle stretch, by the node's clock, or UNKNOWN. */
    int64_t since_ms[IDLE_PARTS];
    int64_t gpus; /* how many each sample of those stretches has had */
};

#define NO_IDLE_MARKS ((struct idle_marks){ .since_ms = { UNKNOWN, UNKNOWN }, .gpus = UNKNOWN })

/* How a sample stands to the one before it. */
struct sample_step {
    int64_t time_ms;
    bool is_unbroken;          /* there is one before it, and none has been lost since */
    int64_t millicores;        /* since then; may be UNKNOWN */
    bool has_moved_gpu_memory; /* a program that loads or frees data is not idle */
};

/* Moves the marks on by one sample. Anything that is not known ends a stretch, just as work does. */
void idle_marks_add(struct idle_marks *marks, const struct sample *sample, struct sample_step step);

/* Returns true if anything is idle. */
static inline bool idle_marks_are_set(const struct idle_marks *marks)
{
    return is_known(marks->since_ms[IDLE_GPUS]) || is_known(marks->since_ms[IDLE_CORES]);
}
