/* Processes that count by an agent's last sample of them, until a later record replaces that. */
#pragma once

#include "store/proc_blocks.h"

/* What is known of the two hosts that the samples and the records are from. */
enum host_relation {
    SAME_MACHINE,
    SAME_NAME_ONLY, /* so a process must agree in its pid, start, user and command */
};

/*
 * Returns a list of those in `sampled` of which `later` has no record. The caller frees it.
 *
 * A kernel's record in `later` takes over the job of the sample that it replaces. Unless `replaces_sample` is
 * NULL, it has an element for each process of `later`, which is set where that has replaced a sample.
 */
proc_list_t *unfinished_without(const proc_list_t *sampled, proc_list_t *later, enum host_relation relation,
                                bool *replaces_sample);

/* Does the same to a host's stored blocks of the kinds in a mask, which lose the replaced samples. */
void unfinished_remove_stored(store_t *store, int64_t host, unsigned kinds, proc_list_t *later,
                              enum host_relation relation, bool *replaces_sample);
