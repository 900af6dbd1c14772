/* What resources cost. */
#pragma once

#include "base/amount.h"

/* Stores hold these numbers. */
enum combining {
    COMBINE_SUM,
    COMBINE_LARGEST,
    COMBINE_LARGEST_PLUS_GPUS,
};

enum rate_part { RATE_CORE, RATE_GPU, RATE_GIB, RATE_NODE, RATE_FACTOR, RATE_COMBINING, RATE_PARTS };

/* A price or a factor, in units of 10^-12, so that a weight such as 1/1024 is exact. */
typedef __int128 fine_t;
#define FINE ((fine_t)MILLION * MILLION)

/* In whole credits. */
#define HIGHEST_RATE 1000000000

struct rate {
    const char *cluster, *partition, *qos; /* NULL for any */
    int64_t since;
    fine_t parts[RATE_PARTS]; /* prices are for an hour; UNKNOWN is left to other rates */
};

static inline struct rate rate_with_no_parts(void)
{
    return (struct rate){ .parts = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN } };
}

/* Digits with an optional fraction, up to HIGHEST_RATE. It is rounded at the twelfth decimal. */
bool rate_parse_number(const char *text, fine_t *number);
