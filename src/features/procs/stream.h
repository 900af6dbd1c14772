/* Sums pacct files as they are read, where an import into a scratch store would have nothing to leave out. */
#pragma once

#include "api/operation.h"
#include "logs/pacct.h"

/* The logs to read. */
struct proc_stream_logs {
    size_t count; /* 0 if they cannot be read a second time */

    /* Starts the reading, which may add up the processes that `needs` does not tell apart. */
    struct feed (*start)(const struct pacct_needs *needs, void *data);
    /* Hears what the readers noted, once the answer is sure to stand. */
    void (*tell)(const char *note);
    void *data;
};

/*
 * Answers `procs` from the logs alone, into an empty table. Returns false, having told nothing, if it cannot:
 * the question needs jobs or single processes, a parameter is wrong, or the logs hold jobs, damage or
 * processes that may come twice. The caller then imports the logs into a scratch store, which also explains
 * any failure.
 */
bool proc_stream_sum(const struct proc_stream_logs *logs, const params_t *params, const config_t *config,
                     table_t *result);
