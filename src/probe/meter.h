/* Adds up what a job's processes use, from /proc alone. Nothing is counted twice when a child is reaped. */
#pragma once

#include "probe/job_processes.h"

/* A meter starts as all zeros. */
struct meter {
    /* CPU time so far. */
    int64_t member_ticks;
    int64_t charged_ticks; /* of observers inside the job's cgroups */
    /* Use since the previous reading. */
    int64_t recent[COUNTERS];
    int64_t stray_ticks;
    /* The state at the last reading. */
    int64_t members, oldest_ms;
    int64_t member_bytes, charged_bytes;

    /* Apportioning divides shared pages among their processes. It is costly, so it is rationed. */
    int64_t peers; /* how many other meters share the ration */
    bool sharing_changed;
    int64_t apportion_at_ms;  /* not before this time since boot */
    size_t next_to_apportion; /* the index of the followed process at which it goes on */
};

/* Reads the counters of every followed process, and forgets the processes that have gone. */
void meter_counters(struct meter *meter, struct job_processes *job, int64_t now_ms);

/*
 * Reads the memory of every followed process. With `apportion`, pages that several of them share count once,
 * which costs more.
 */
void meter_memory(struct meter *meter, const struct job_processes *job, bool apportion, int64_t now_ms);
