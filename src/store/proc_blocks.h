/* Processes in compressed blocks: each of one host and one UTC day of ending, with its sums beside it. */
#pragma once

#include "db/database.h"
#include "model/proc_condense.h"
#include "model/run.h"

/* Stores hold these numbers. An agent's small blocks are fresh until they are joined. */
enum block_kind {
    BLOCK_ENDED,
    BLOCK_FRESH,
    BLOCK_RUNNING,
    BLOCK_LOST, /* processes that were seen running, and whose end was not */
    BLOCK_FRESH_LOST,
    BLOCK_EXPIRED, /* its records are in an archive, and sums by EXPIRED_GRAIN stand for them */
    BLOCK_EXPIRED_LOST,
    BLOCK_KINDS,
};

/* Masks of those kinds. */
#define ALL_BLOCKS ((1U << BLOCK_KINDS) - 1)
#define ENDED_BLOCKS (1U << BLOCK_ENDED | 1U << BLOCK_FRESH)
#define LOST_BLOCKS (1U << BLOCK_LOST | 1U << BLOCK_FRESH_LOST)
#define EXPIRED_BLOCKS (1U << BLOCK_EXPIRED | 1U << BLOCK_EXPIRED_LOST)

/* Every zone's midnight falls on a quarter of an hour. */
#define EXPIRED_GRAIN (15 * MINUTE)

/* The loads of blocks that no undo removes: those that agents sent, and imported ones that agents rely on. */
#define AGENTS_LOAD 0
#define KEPT_LOAD (-1)

struct host {
    int64_t id;
    const char *cluster, *name; /* they last until the transaction ends */
};

/* All of a block but its records and sums. */
struct block {
    int64_t id, host, load;
    int64_t kind; /* enum block_kind */
    struct proc_extent extent;
    int64_t records; /* how many it has, or had before it expired */
    int64_t mark;    /* blocks_checksum_of() those */
};

/* Returns the id of a host, which it adds if it is new. The name is a host_short_name(). */
int64_t hosts_id_of(store_t *store, const char *cluster, const char *name);

/* Returns an array of each struct host that has this name, or with NULL of all. The caller frees it. */
GArray *hosts_named(store_t *store, const char *name);

/* Gives a cluster's hosts to another name. It fails with ERROR_CONFLICT if both have the same processes. */
MUST_CHECK bool hosts_rename_cluster(store_t *store, const char *old_name, const char *new_name,
                                     GError **error);

/* Cuts the list into blocks and stores them. The last of an agent's stays fresh if it is small. */
void blocks_add(store_t *store, int64_t host, int64_t load, enum block_kind kind, const proc_list_t *list);

/* Appends each struct block of the host whose kind is in the mask, and that has an end in `ends`. */
void blocks_of_host(store_t *store, int64_t host, unsigned kinds, struct span ends, GArray *found);

/* Appends all blocks that have a process within the window, the latest first. */
void blocks_touching(store_t *store, struct span window, GArray *found);

/* Appends the blocks that still have their records and that ended before then, the earliest first. */
void blocks_to_expire(store_t *store, int64_t instant, GArray *found);

/* Returns true if a block that an earlier transaction found is still there, with the same host and kind. */
bool blocks_is_unchanged(store_t *store, const struct block *block);

/*
 * Returns the name of another host that has the first block that these records would make, or NULL. It lasts
 * until the transaction ends.
 */
const char *blocks_find_duplicate(store_t *store, int64_t host, const proc_list_t *list);

/*
 * Returns the block's records, or with `wants_sums` the fewest sums that stand for them. The caller frees the
 * list. Returns NULL if the store has failed.
 */
proc_list_t *blocks_read(store_t *store, const struct block *block, bool wants_sums);

/* Visits every block with the fewest sums that stand for it, which are lent for the call. */
void blocks_visit_sums(store_t *store,
                       void (*visit)(const struct block *block, const proc_list_t *sums, void *data),
                       void *data);

/* Replaces the block's kind and its records. An expired block keeps the mark of those in its archive. */
void blocks_set_detail(store_t *store, const struct block *block, enum block_kind kind,
                       const proc_list_t *list);

/* Makes the block outlast the undoing of its import, since an agent will not send it again. */
void blocks_keep(store_t *store, const struct block *block);

/* Removes a block. */
void blocks_remove(store_t *store, const struct block *block);

/* Removes the blocks that a load added. */
void blocks_remove_load(store_t *store, int64_t load);

/* Returns a checksum that tells these records, in any order, from any others. */
int64_t blocks_checksum_of(const proc_list_t *list);

/* Returns true if the block's sums by day are those of its records. If not, `mends` makes them so. */
bool blocks_check_sums(store_t *store, const struct block *block, bool mends);

/* Returns an empty array of struct block, which the caller frees. */
static inline GArray *blocks_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct block));
}

/* Returns the array's block at that index. */
static inline const struct block *block_at(const GArray *blocks, size_t index)
{
    return &g_array_index(blocks, struct block, index);
}

/* Returns true if the block is of one of the kinds in the mask. */
static inline bool block_is(const struct block *block, unsigned kinds)
{
    return kinds >> block->kind & 1;
}
