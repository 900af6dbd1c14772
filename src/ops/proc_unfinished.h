/* Processes that count by an agent's last sample of them, until a later record takes their place. */
#pragma once

#include "store/proc_blocks.h"

/* Those of `sampled` of which `later` has no record. */
proc_list_t *unfinished_without(const proc_list_t *sampled, const proc_list_t *later);

/* Takes the processes that have ended out of the host's blocks of those kinds. */
void unfinished_give_way(store_t *store, int64_t host, unsigned kinds, const proc_list_t *ended);
