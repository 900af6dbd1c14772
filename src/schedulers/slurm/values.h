/* Values that Slurm writes in the same way in several of its logs. */
#pragma once

#include "logs/reading.h"

/*
 * Reads an id as Slurm's own commands print it: 12, 12_3, 12_[4-9] or 12+1, with or without a .step. A range
 * may be cut short. The record borrows from `text`, which is changed. What people type is read by
 * job_id_parse().
 */
bool slurm_parse_id(char *text, struct run *record);

/* Makes the record a range of array tasks, given as "4-9,11%2". */
void slurm_set_range(struct run *record, const char *range);

/* Reads CODE or CODE:SIGNAL into the record. Returns false for anything else. */
bool slurm_parse_exit(const char *text, struct run *record);

/*
 * Reads minutes or a duration, as milliseconds. A word for no limit leaves the result alone. Returns false
 * for anything else.
 */
bool slurm_parse_limit(const char *text, int64_t *limit);

/* A list of trackable resources. */
struct tres {
    int64_t cores, nodes, gpus;
    int64_t memory;  /* in bytes */
    int64_t gpu_use; /* in percent */
    bool has_slices; /* its GPUs are MIG instances */
    bool has_shares; /* of GPUs, as gres/shard or gres/mps */
};
#define TRES_UNKNOWN                                                                                         \
    ((struct tres){                                                                                          \
        .cores = UNKNOWN, .nodes = UNKNOWN, .memory = UNKNOWN, .gpus = UNKNOWN, .gpu_use = UNKNOWN })

/* Reads a list such as "cpu=2,mem=2G,gres/gpu=1", or returns false. Bare memory counts in `memory_unit`. */
bool slurm_parse_tres(const char *text, int64_t memory_unit, struct tres *tres);

/*
 * Returns a step's total memory, or UNKNOWN where that cannot be believed. Slurm 22.05 may leave whole nodes
 * out of the total, and the step's least task then has no memory at all.
 */
static inline int64_t slurm_total_memory(const struct run *step, int64_t total, int64_t least)
{
    return least == 0 && step->nodes != 1 && step->tasks > 1 ? UNKNOWN : total;
}

/* Counts GPUs among resources, where "gpu" is the total of those such as "gpu:a100" if it is there. */
struct gpu_counter {
    int64_t untyped, typed;
    bool has_slices, has_shares;
};
#define GPU_COUNTER_INIT ((struct gpu_counter){ .untyped = UNKNOWN })

/* Counts a generic resource, whose name has this length and lacks the "gres/". */
void gpu_counter_add(struct gpu_counter *counter, const char *name, size_t length, int64_t count);

/* Returns the number of GPUs among the resources that were counted. */
static inline int64_t gpu_counter_total(const struct gpu_counter *counter)
{
    return is_known(counter->untyped) ? counter->untyped : counter->typed;
}

/* Returns the number of GPUs in a list such as "gpu:2,gpu:a100:1", or UNKNOWN if it names none. */
int64_t slurm_count_gres(const char *text);

/* Forgets the GPU figures that Slurm cannot give for a record with shares or slices of GPUs. */
void slurm_doubt_gpus(reading_t *reading, struct run *record, bool has_shares, bool has_slices);

/* Returns true if this is how Slurm prints a 64-bit "no value", such as 18446744073709551614 or "16?". */
bool slurm_is_no_size(const char *text);

/* Forgets the figures that are Slurm's NO_VAL or INFINITE. */
void slurm_forget_no_values(struct run *record);

/* Turns Slurm's placeholders into unknowns, and fills in what follows from the other fields. */
void slurm_tidy(struct run *record);
