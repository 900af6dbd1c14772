/*
 * `sync --verify`: compares the stored runs of a cluster with what its scheduler's history says, and changes
 * nothing. The scheduler's half sends its runs by the time of their ends, and the store's half compares them.
 */
#pragma once

#include "client/remote.h"
#include "features/sync/sync.h"

struct verdict {
    int64_t compared;  /* runs that either side has */
    int64_t differing; /* those of them with a row in the table */
    int64_t unsynced;  /* runs that have ended since the last pass, and were left out */
};

/*
 * Adds a row to `differences` for each figure that differs among the runs that ended in the window. `remote`
 * is used if the sync has no store.
 */
bool verify_cluster(struct sync *sync, const struct remote *remote, struct span window, table_t *differences,
                    struct verdict *verdict, GError **error);

/* The rest is for the two halves. */

extern const struct parameter verify_parameters[];

/* Those of a difference, up to an empty one. */
extern const struct column verify_columns[];

/* The operation that compares. Its first row has the counts, and the others are the differences. */
bool verify_runs(const struct request *request, table_t *result, GError **error);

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

/* The cluster's runs that ended in the window, each with its steps' CPU time and memory as its own. */
batch_t *verify_read_stored(store_t *store, const char *cluster, struct span window);
