/* Turns single processes into the fewer sums that give the same totals. */
#pragma once

#include "core/proc.h"

/* Processes that differ in this are kept apart. */
typedef uint64_t (*proc_class_fn)(const proc_list_t *list, const struct proc *proc, void *data);

/*
 * Adds up those of one kind that began and ended within the same stretch of `grain` seconds. The others stay
 * single, with only what a sum has. So a window that is made of such stretches has the totals that it had.
 * `class_of` is optional.
 */
proc_list_t *proc_condense(const proc_list_t *list, int64_t grain, proc_class_fn class_of, void *data);

/* When the processes of a list ran. */
struct proc_extent {
    int64_t first_start, first_end, last_end;
};

struct proc_extent proc_extent_of(const proc_list_t *list);
