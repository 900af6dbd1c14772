/* Processes in compressed blocks: each of one host and one UTC day of ending, with its sums beside it. */
#pragma once

#include "model/proc_condense.h"
#include "model/run.h"
#include "store/store.h"

/* Stores hold these numbers. An agent's small blocks are fresh until they are joined. */
enum block_kind {
    BLOCK_ENDED,
    BLOCK_FRESH,
    BLOCK_RUNNING,
    BLOCK_LOST,
    BLOCK_FRESH_LOST,
    BLOCK_EXPIRED, /* its records are in an archive, and sums by EXPIRED_GRAIN stand in their place */
    BLOCK_EXPIRED_LOST,
    BLOCK_KINDS,
};

#define ENDED_BLOCKS (1U << BLOCK_ENDED | 1U << BLOCK_FRESH)
#define LOST_BLOCKS (1U << BLOCK_LOST | 1U << BLOCK_FRESH_LOST)
#define EXPIRED_BLOCKS (1U << BLOCK_EXPIRED | 1U << BLOCK_EXPIRED_LOST)

/* Every zone's midnight falls on a quarter of an hour. */
#define EXPIRED_GRAIN (15 * MINUTE)

/* Blocks that no undo removes: those that agents sent, and those of an import that agents rely on. */
#define AGENTS_LOAD 0
#define KEPT_LOAD (-1)

struct host {
    int64_t id;
    const char *cluster, *name;
};

struct block {
    int64_t id, host, load, kind;
    struct proc_extent extent;
    int64_t records;
    int64_t mark; /* tells its records from any others */
};

/* Adds it if it is new. The name is a host_key(). */
int64_t hosts_id_of(store_t *store, const char *cluster, const char *name);

/* An array of struct host, whose texts last until the transaction ends. With NULL, all of them. */
GArray *hosts_named(store_t *store, const char *name);

/* Fails if both clusters have the same processes. */
bool hosts_rename_cluster(store_t *store, const char *old_name, const char *new_name, GError **error);

/* Cuts the list into blocks. The last of an agent's stays fresh if it is small. */
void blocks_add(store_t *store, int64_t host, int64_t load, enum block_kind kind, const proc_list_t *list);

/* Appends, to an array of struct block, those of the kinds in a mask that have an end within `ends`. */
void blocks_of_host(store_t *store, int64_t host, unsigned kinds, struct span ends, GArray *found);

/* The same for all that have a process within the window, the latest first. */
void blocks_touching(store_t *store, struct span window, GArray *found);

/* The same for those that still have their records and whose last process ended before then, the earliest
 * first. */
void blocks_to_expire(store_t *store, int64_t instant, GArray *found);

/* For one that was found in an earlier transaction. */
bool blocks_is_unchanged(store_t *store, const struct block *block);

/* The name of another host that has the first block that these records would make; else NULL. */
const char *blocks_find_twin(store_t *store, int64_t host, const proc_list_t *list);

/* The records, or with `wants_sums` the fewest sums that stand for them. NULL if the store has failed. */
proc_list_t *blocks_read(store_t *store, const struct block *block, bool wants_sums);

/* Puts `list` in the place of the block's records. */
void blocks_set_detail(store_t *store, const struct block *block, enum block_kind kind,
                       const proc_list_t *list);

/* Makes it outlast the undoing of its import, since an agent will not send it again. */
void blocks_keep(store_t *store, const struct block *block);

void blocks_remove(store_t *store, const struct block *block);
void blocks_remove_load(store_t *store, int64_t load);

int64_t blocks_mark_of(const proc_list_t *list);

/* True if the block's sums by day are those of its records. With `mends`, they are made so. */
bool blocks_check_sums(store_t *store, const struct block *block, bool mends);

static inline GArray *blocks_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct block));
}

static inline const struct block *block_at(const GArray *blocks, size_t place)
{
    return &g_array_index(blocks, struct block, place);
}

static inline bool block_is(const struct block *block, unsigned kinds)
{
    return kinds >> block->kind & 1;
}
