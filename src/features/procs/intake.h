/* Puts the processes of one file into the store, but for those that it has already. */
#pragma once

#include "features/procs/expired.h"

struct proc_counts {
    int64_t new, restored, unchanged;
    int64_t presumed; /* of the unchanged: they fit the sums of records that have expired */
};

typedef struct proc_intake {
    store_t *store;
    const char *cluster, *host;
    int64_t load;
    bool is_forced;       /* a host of the same name in another cluster is another machine */
    bool restores;        /* the lists are an archive's blocks */
    bool continues_agent; /* the lists cannot hold what the agent has sent before */
    struct proc_counts counts;
    char *other_cluster; /* under which some were found */
    char *other_host;    /* that has the very same ones */

    /* How many stored records have each fingerprint, less those that this file has met. */
    GHashTable *unmet, *loaded;
    expired_sums_t *expired;
    int64_t horizon;      /* `unmet` and `expired` lack those that ended before */
    int64_t same_machine; /* the id of another cluster's host that has proved to be this one; else 0 */
} proc_intake_t;

void proc_intake_clear(proc_intake_t *intake);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(proc_intake_t, proc_intake_clear)

/* After a transaction that was rolled back. */
void proc_intake_forget(proc_intake_t *intake);

/* Within a write transaction. Records may get ties from agents' samples of them. */
void proc_intake_take(proc_intake_t *intake, proc_list_t *list);
