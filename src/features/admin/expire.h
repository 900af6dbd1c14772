/* Moves old detail out of the store, and leaves every total as it was. */
#pragma once

#include "api/operation.h"

struct expiry {
    int64_t jobs_before, procs_before; /* instants; UNKNOWN leaves that kind alone */
    /* Has the batch safely on disk before it returns true. NULL only counts. */
    bool (*keep)(const batch_t *batch, void *data, GError **error);
    void *data;
    int64_t runs, histories, processes; /* how many were moved */
};

/* It makes its own transactions, and may be stopped at any moment. */
bool expire(const struct request *request, struct expiry *expiry, GError **error);
