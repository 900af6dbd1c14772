/* Tells whether a process is among those whose records have expired, from the sums that stand for them. */
#pragma once

#include "store/proc_blocks.h"

/* What is left of some expired blocks' sums, once the processes met so far are taken off. */
typedef struct expired_sums expired_sums_t;

/* Returns an empty set of sums, which the caller frees with expired_sums_free(). */
expired_sums_t *expired_sums_new(void);
void expired_sums_free(expired_sums_t *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(expired_sums_t, expired_sums_free)

/* Reads the sums of an expired block, and adds them to the set. */
void expired_sums_add(expired_sums_t *sums, store_t *store, const struct block *block);

/* Returns true if a sum of its user, command and time still has room for the process, and then takes it off.
 */
bool expired_sums_take(expired_sums_t *sums, const proc_list_t *list, const struct proc *proc);

/* Drops the sums whose processes all ended before the instant. */
void expired_sums_drop_before(expired_sums_t *sums, int64_t instant);

/*
 * Returns true if the list comes from the same machine as the expired ones among these blocks. It must make
 * up some sum to the last digit, and have hardly a process that those blocks should hold and do not.
 */
bool expired_blocks_are_of(store_t *store, const GArray *blocks, const proc_list_t *list);
