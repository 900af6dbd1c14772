/* Which family of scheduler a record comes from. The rules for matching and merging depend on that. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Stores hold these numbers, so a new kind goes at the end. */
enum scheduler_kind {
    SCHEDULER_SLURM,
    SCHEDULER_OLD_SLURM, /* jobacct.log, where a requeued job keeps its submit time */
    SCHEDULER_PBS,       /* OpenPBS, PBS Pro and Torque */
    SCHEDULER_GRID_ENGINE,
    SCHEDULER_LSF,
    SCHEDULER_SWF,  /* a log in the Standard Workload Format, which names no scheduler */
    SCHEDULER_NONE, /* `corehour run` measured it; such a record is listed, but is in no sum */
    SCHEDULER_KIND_COUNT
};

/* Returns true if the number is a kind that a log's record can have. */
static inline bool scheduler_kind_has_logs(int64_t kind)
{
    return kind >= 0 && kind < SCHEDULER_KIND_COUNT && kind != SCHEDULER_NONE;
}

/* Returns true if the number is a kind whose jobs can be found on a node. */
static inline bool scheduler_kind_has_nodes(int64_t kind)
{
    return scheduler_kind_has_logs(kind) && kind != SCHEDULER_SWF;
}
