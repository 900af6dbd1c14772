/* Values that Slurm writes in the same way in several of its logs. */
#pragma once

#include "logs/reading.h"

/* Reads 12, 12_3, 12_[4-9], 12+1, or any of them with .step. The record borrows from `text`, which is cut up.
 */
bool slurm_parse_id(char *text, struct run *record);

/* Makes the record a range of array tasks, given as "4-9,11%2". */
void slurm_set_range(struct run *record, const char *range);

/* CODE:SIGNAL */
bool slurm_parse_exit(const char *text, struct run *record);

/* Minutes, a duration, or a word for no limit. */
bool slurm_parse_limit(const char *text, int64_t *limit);

/* A list of trackable resources. */
struct tres {
    int64_t cores, nodes, memory, gpus, gpu_use;
    bool has_slices; /* its GPUs are MIG instances */
    bool has_shares; /* of GPUs, as gres/shard or gres/mps */
};
#define TRES_UNKNOWN ((struct tres){ UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN })

/* "cpu=2,mem=2G,gres/gpu=1". A size with no unit is in `memory_unit`. */
bool slurm_parse_tres(const char *text, int64_t memory_unit, struct tres *tres);

/* Slurm 22.05 may leave whole nodes out of a step's total. Its least task then has no memory at all. */
static inline int64_t slurm_total_memory(const struct run *step, int64_t total, int64_t least)
{
    return least == 0 && step->nodes != 1 && step->tasks > 1 ? UNKNOWN : total;
}

/* Counts GPUs among resources, where "gpu" is the total of those such as "gpu:a100" if it is there. */
struct gpu_counter {
    int64_t untyped, typed;
    bool has_slices, has_shares;
};
#define GPU_COUNTER_INIT                                                                                     \
    {                                                                                                        \
        UNKNOWN, 0                                                                                           \
    }

void gpu_counter_add(struct gpu_counter *counter, const char *name, size_t length, int64_t count);

static inline int64_t gpu_counter_total(const struct gpu_counter *counter)
{
    return is_known(counter->untyped) ? counter->untyped : counter->typed;
}

/* The GPUs in "gpu:2,gpu:a100:1"; UNKNOWN if it names none. */
int64_t slurm_count_gres(const char *text);

/* Forgets the GPU figures that Slurm cannot give for a record with shares or slices of GPUs. */
void slurm_doubt_gpus(reading_t *reading, struct run *record, bool has_shares, bool has_slices);

/* Whether this is how Slurm prints a 64-bit "no value", such as 18446744073709551614 or "16?". */
bool slurm_is_no_size(const char *text);

/* Forgets the figures that are Slurm's NO_VAL or INFINITE. */
void slurm_forget_stand_ins(struct run *record);

/* Turns Slurm's placeholders into unknowns, and fills in what follows from the other fields. */
void slurm_tidy(struct run *record);
