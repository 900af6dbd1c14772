#include "features/sync/operations.h"

#include "features/sync/remote_sync.h"
#include "features/sync/verify.h"

const struct operation *const sync_operations[] = {
    &(const struct operation){ "sync-begin",
                               FOR_CLUSTERS,
                               WRITES_IN_BATCHES,
                               remote_sync_begin,
                               .summary = "For `sync`: say how far a cluster's history has been read",
                               { remote_parameters } },
    &(const struct operation){ "sync-history",
                               FOR_CLUSTERS,
                               WRITES_IN_BATCHES,
                               remote_sync_history,
                               .summary = "For `sync`: store finished runs",
                               { remote_parameters } },
    &(const struct operation){
        "sync-verify",
        FOR_CLUSTERS,
        READS,
        verify_runs,
        .summary = "For `sync --verify`: compare a cluster's stored runs with its scheduler's",
        { verify_parameters } },
    &(const struct operation){ "sync-queue",
                               FOR_CLUSTERS,
                               WRITES_IN_BATCHES,
                               remote_sync_queue,
                               .summary = "For `sync`: store the queue, and say which jobs to hold",
                               { remote_parameters } },
    NULL,
};
