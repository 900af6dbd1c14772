/* Adds up what a job's processes use, from /proc alone. Nothing is counted twice when a child is reaped. */
#pragma once

#include "probe/job_processes.h"

struct meter {
    /* So far. */
    int64_t member_ticks;
    int64_t charged_ticks; /* of observers inside the job's cgroups */
    /* Since the previous update. */
    int64_t recent[COUNTERS];
    int64_t stray_ticks;
    /* At present. */
    int64_t members, oldest_ms;
    int64_t member_bytes, charged_bytes;

    int64_t peers; /* how many more meters share the time that apportioning may take */
    bool sharing_changed;
    int64_t apportion_at_ms;
    size_t next_to_apportion;
};

/* Reads the counters of every followed process, and forgets those that have gone. */
void meter_counters(struct meter *meter, struct job_processes *job_processes, int64_t now_ms);

/* Reads their memory. With `apportion`, pages that several of them share count once, which costs more. */
void meter_memory(struct meter *meter, const struct job_processes *job_processes, bool apportion,
                  int64_t now_ms);
