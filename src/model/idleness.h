/*
 * Judges for how long a running job has been idle on all of its nodes. A job may be cancelled on this word,
 * so whatever has not been seen counts against idleness. Lengths of time each come from a single clock.
 */
#pragma once

#include "model/job_series.h"
#include "model/run.h"

/* An open series, and when its node's agent was last heard, in seconds by the judge's clock, or UNKNOWN. */
struct watched_series {
    job_series_t *series;
    int64_t heard;
};

/* Why a job cannot be judged. */
enum idle_doubt {
    DOUBT_NONE,
    DOUBT_SUSPENDED,
    DOUBT_COMPONENT,   /* it is a part of a heterogeneous job, whose other parts may be at work */
    DOUBT_UNDESCRIBED, /* its scheduler does not name all of its nodes, or give its run time */
    DOUBT_NO_SAMPLES,  /* on some node */
    DOUBT_OLD_SAMPLES, /* some node's agent is down or behind, or its clock is wrong */
    DOUBT_UNSEEN_GPUS,
};

struct idleness {
    enum idle_doubt doubt;
    int64_t
        idle_ms[IDLE_PARTS]; /* 0 if it is not idle; UNKNOWN in doubt, and for the GPUs of a job with none */
    int64_t mark_ms[IDLE_PARTS]; /* stays the same for just as long as the idle stretch goes on */
    int64_t sampled_ms;          /* the earliest of its nodes' last samples */
    int64_t suspended_ms;        /* so far, in this attempt */
};

/*
 * Judges a run as its scheduler's queue gives it. `watched` has a struct watched_series for each open series
 * of the run's cluster and node id, and may be NULL.
 */
struct idleness idleness_of_run(const struct run *run, const GArray *watched, int64_t now_ms);

/* Returns a phrase that explains the doubt, or NULL for none. */
const char *idle_doubt_text(enum idle_doubt doubt);
