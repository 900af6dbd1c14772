/* The store's half of `sync --verify`: the operation "sync-verify", which compares one window's runs. */
#pragma once

#include "api/operation.h"

struct verdict {
    int64_t compared;  /* runs that either side has */
    int64_t differing; /* those of them with at least one difference */
    int64_t unsynced;  /* runs that have ended since the last pass, and were left out */
};

/* The columns of the reply. Its first row has only the last three, and each further row is a difference. */
enum verify_cell {
    VERIFY_JOB,
    VERIFY_USER,
    VERIFY_END,
    VERIFY_FIELD,
    VERIFY_STORED,
    VERIFY_SCHEDULER,
    VERIFY_COMPARED,
    VERIFY_DIFFERING,
    VERIFY_UNSYNCED,
    VERIFY_CELLS,
};

/* The columns of a difference alone, ending with an empty one. */
extern const struct column verify_columns[];

/*
 * Returns the cluster's stored runs that ended in the window, each with its steps' CPU time and memory as its
 * own. The caller frees the batch.
 */
batch_t *verify_read_stored(store_t *store, const char *cluster, struct span window);
