/* Moves old detail out of the store into an archive, and leaves every total as it was. */
#pragma once

#include "api/operation.h"

struct expiry {
    int64_t jobs_before, procs_before; /* what ended before these goes; UNKNOWN leaves that kind alone */
    /* Archives a batch, and has it safely on disk before it returns true. If NULL, nothing is moved. */
    bool (*keep)(const batch_t *batch, void *data, GError **error);
    void *data;
    const char *path;                    /* of the archive, which the store notes for `user erase` */
    int64_t runs, job_series, processes; /* how many were moved, or would be */
};

/* Moves what is due, and adds to the counts. It makes its own transactions, and may be stopped any time. */
MUST_CHECK bool expire(const struct request *request, struct expiry *expiry, GError **error);
