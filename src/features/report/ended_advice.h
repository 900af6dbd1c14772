/*
 * Advice on jobs that have ended, by the scheduler's figures. It is never a request under which one of them
 * that completed would have failed.
 */
#pragma once

#include "features/report/advice.h"

/* A job that did not complete may have got no further than its start, so it is not judged before this. */
#define STOPPED_JUDGED_AFTER_MS (10 * MINUTE * 1000)

/* What a job ran out of. */
enum shortage { SHORT_OF_NOTHING, SHORT_OF_MEMORY, SHORT_OF_TIME, SHORTAGES };

enum shortage shortage_of(const struct job *job);

/* Returns the kind of advice that a shortage gets, or NULL for none. */
const char *shortage_kind(enum shortage shortage);

/* What jobs are known to need. */
struct needs {
    int64_t node_bytes, time_ms;
};

/* Returns what a job needed at most. Either figure may be UNKNOWN. */
struct needs needs_of(const struct job *job);

/* Jobs that are to share one request. They all ran out of the same thing, or of nothing. */
struct like_jobs {
    GPtrArray *jobs;           /* struct job, at least one, in order of id; some may not have ended */
    const struct job *largest; /* the one whose request stands for all */
    bool is_part;              /* others that are like them ran out of something else, or of nothing */
    bool is_named;             /* the user asked about more than these, or about several */
    struct needs retried; /* what it took when those that did not complete were tried again; else zeros */
};

/* Returns the subject of a sentence, such as "It" or "Its largest task". The caller frees it. */
char *like_jobs_subject(const struct like_jobs *like, const char *superlative);

/* Returns an array of struct advice, which the caller frees. */
GPtrArray *advise_ended(const struct like_jobs *like);

/* Does the same for one job. */
GPtrArray *advise_one_ended(const struct job *job);
