/* Processes that count by an agent's last sample of them, until a later record takes their place. */
#pragma once

#include "store/proc_blocks.h"

/* What is known of the two hosts that the samples and the records are from. */
enum kinship {
    SAME_MACHINE,
    SAME_NAME_ONLY, /* so a process must agree in its pid, start, user and command */
};

/*
 * Those of `sampled` of which `later` has no record. A kernel's record takes over the job of the sample whose
 * place it takes, and is marked in `is_heir`, which is optional.
 */
proc_list_t *unfinished_without(const proc_list_t *sampled, proc_list_t *later, enum kinship kinship,
                                bool *is_heir);

/* The same for the host's blocks of those kinds, which lose the processes that have ended. */
void unfinished_give_way(store_t *store, int64_t host, unsigned kinds, proc_list_t *ended,
                         enum kinship kinship, bool *is_heir);
