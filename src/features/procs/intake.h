/* Puts the processes of one file, or of one report of an agent, into the store, but for those that it has. */
#pragma once

#include "store/proc_blocks.h"

/* Each counts processes. */
struct proc_counts {
    int64_t new;
    int64_t restored;  /* from an archive, in place of the sums that stood for them */
    int64_t unchanged; /* the store had them already */
    int64_t presumed;  /* of the unchanged: they fit the sums of records that have expired */
};

typedef struct proc_intake {
    /* The caller sets these, and leaves the rest zero. */
    store_t *store;
    const char *cluster, *host;
    int64_t load;         /* the id of the import's log, or AGENTS_LOAD */
    bool is_forced;       /* a host of the same name in another cluster is another machine */
    bool restores;        /* the lists are an archive's blocks */
    bool continues_agent; /* the lists cannot hold what the agent has sent before */

    /* What it has found. */
    struct proc_counts counts;
    char *other_cluster; /* a cluster under which some of the processes were stored already; else NULL */
    char *other_host;    /* another host that has the very same ones; else NULL */

    /* What it remembers from one list to the next. */
    GHashTable *unmet;     /* how many stored records have each fingerprint, less those that it has met */
    GHashTable *loaded;    /* the ids of the blocks that it has read for that */
    GHashTable *expired;   /* what is left of the sums of the blocks whose records have expired */
    int64_t horizon;       /* `unmet` and `expired` lack the processes that ended before this */
    int64_t archived_mark; /* of the list as an archive has it, with anybody who has been erased since */
    int64_t same_machine;  /* the id of another cluster's host that has proved to be this one; else 0 */
} proc_intake_t;

/* Frees what the intake holds. */
void proc_intake_clear(proc_intake_t *intake);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(proc_intake_t, proc_intake_clear)

/* Drops what it remembers of the store. Call it after a transaction has been rolled back. */
void proc_intake_forget(proc_intake_t *intake);

/*
 * Stores the new processes of a list, within a write transaction. A record that replaces an agent's sample
 * may take over that sample's job, which changes the list.
 */
void proc_intake_take(proc_intake_t *intake, proc_list_t *list);
