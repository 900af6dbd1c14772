/* What resources cost. */
#pragma once

#include "base/amount.h"

/* How the prices of a job's resources make its price. Stores hold these numbers. */
enum combining {
    COMBINE_SUM,
    COMBINE_LARGEST,
    COMBINE_LARGEST_PLUS_GPUS,
};

enum rate_part { RATE_CORE, RATE_GPU, RATE_GIB, RATE_NODE, RATE_FACTOR, RATE_COMBINING, RATE_PARTS };

/* A price or a factor, in units of 10^-12, so that a weight such as 1/1024 is exact. */
typedef __int128 fine_t;
#define FINE ((fine_t)MILLION * MILLION)

/* The highest price or factor, in whole credits. */
#define HIGHEST_RATE 1000000000

struct rate {
    const char *cluster, *partition, *qos; /* NULL for any */
    int64_t since;                         /* the instant from which it holds */
    fine_t parts[RATE_PARTS];              /* prices are for an hour; UNKNOWN is left to other rates */
};

/* Returns a rate for any job that leaves all its parts to other rates. */
static inline struct rate rate_with_no_parts(void)
{
    return (struct rate){ .parts = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN } };
}

/*
 * Reads digits with an optional fraction, rounded at the twelfth decimal. Returns false for any other text,
 * and above HIGHEST_RATE.
 */
bool rate_parse_number(const char *text, fine_t *number);
