/* Processes that count by an agent's last sample of them, until a later record takes their place. */
#pragma once

#include "store/proc_blocks.h"

/*
 * Those of `sampled` of which `later` has no record. A kernel's record takes over the job of the sample whose
 * place it takes, and is marked in `is_heir`, which is optional.
 */
proc_list_t *unfinished_without(const proc_list_t *sampled, proc_list_t *later, bool *is_heir);

/* The same for the host's blocks of those kinds, which lose the processes that have ended. */
void unfinished_give_way(store_t *store, int64_t host, unsigned kinds, proc_list_t *ended, bool *is_heir);
