/* A run as the store holds it, and a question about such runs. */
#pragma once

#include "model/run.h"

struct stored_run {
    int64_t id;
    int64_t load; /* the one that last changed it */
    int64_t profile;
    struct run run;           /* without its steps */
    const char *packed_steps; /* for runs_unpack_steps() */
    size_t packed_steps_length;
};

/* In seconds: about 24 days, and 136 years. Each is the bound of a class of lengths in the index of times. */
#define SHORTEST_LONG_RUN (INT64_C(1) << 21)
#define LONGEST_LONG_RUN ((INT64_C(1) << 32) - 1)

struct run_query {
    struct span window; /* finds at least those that touch it; UNKNOWN for all, undated ones too */
    const bool *wanted; /* by profile; NULL for all */
    int64_t job;        /* or a raw id; UNKNOWN for any */
    bool is_listing;    /* they come in order of job id, and with their steps */
    bool is_long;       /* with a window, it need find only long runs */
};

/* Returns a query that finds every run. The caller may narrow it. */
static inline struct run_query run_query_all(void)
{
    return (struct run_query){ .window = { UNKNOWN, UNKNOWN }, .job = UNKNOWN };
}
