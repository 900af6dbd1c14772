/* What resources cost. */
#pragma once

#include "core/amount.h"

/* Stores hold these numbers. */
enum combining {
    COMBINE_SUM,
    COMBINE_LARGEST,
    COMBINE_LARGEST_PLUS_GPUS,
};

enum rate_part { RATE_CORE, RATE_GPU, RATE_GIB, RATE_NODE, RATE_FACTOR, RATE_COMBINING, RATE_PARTS };

struct rate {
    const char *cluster, *partition, *qos; /* NULL for any */
    int64_t since;
    int64_t parts[RATE_PARTS]; /* prices are millionths of a credit an hour; UNKNOWN is left to other rates */
};

static inline struct rate rate_with_no_parts(void)
{
    return (struct rate){ .parts = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN } };
}
