/* Turns single processes into the fewer sums that give the same totals. */
#pragma once

#include "model/proc.h"

/* Returns a number for the process. Processes with different numbers are kept apart. */
typedef uint64_t (*proc_class_fn)(const proc_list_t *list, const struct proc *proc, void *data);

/*
 * Returns a new list, which the caller frees. It has one sum for the processes of a kind that began and ended
 * within the same bucket of `grain` seconds. The others stay single, with only the fields that a sum has. So
 * a window that is made of whole buckets has the totals that it had. `class_of` may be NULL.
 */
proc_list_t *proc_condense(const proc_list_t *list, int64_t grain, proc_class_fn class_of, void *data);

/* Adds a process, or another sum, to a sum. */
static inline void proc_add_to_sum(struct proc *sum, const struct proc *proc)
{
    int64_t end = MAX(proc_end(sum), proc_end(proc));

    sum->start = MIN(sum->start, proc->start);
    sum->lasted = (end - sum->start) * TICKS;
    sum->count += proc->count;
    sum->elapsed += proc->elapsed;
    sum->user_cpu += proc->user_cpu;
    sum->system_cpu += proc->system_cpu;
    sum->minor_faults += proc->minor_faults;
    sum->major_faults += proc->major_faults;
    sum->failures += proc->failures;
    sum->kills += proc->kills;
}

/* When the processes of a list ran. */
struct proc_extent {
    int64_t first_start, first_end, last_end;
};

/* Returns the earliest start, and the earliest and latest end, of the list's processes. */
struct proc_extent proc_extent_of(const proc_list_t *list);
