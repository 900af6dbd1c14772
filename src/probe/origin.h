/*
 * Finds out where a running process comes from, by its cgroup, its title, its ancestors and its environment.
 */
#pragma once

#include "probe/process_table.h"

/* Returns an origin that names no job. */
static inline struct origin origin_of(enum tie tie)
{
    return (struct origin){ .tie = tie, .job = NO_JOB };
}

/* Sets the process's origin and owner, and when to look at it again. Its parent must have been classified. */
void origin_classify(const struct node_processes *node, struct node_process *process);

/* Returns the origin of a child of which nothing is known but its parent. */
struct origin origin_of_child(const struct node_process *parent);

/* Returns true if PAM moves logins into jobs on the machine below `root`. */
bool origin_adopts_logins(const char *root);

/* Copies an origin into the kind of a process record. */
static inline void kind_set_origin(struct proc_kind *kind, const struct origin *origin)
{
    kind->tie = origin->tie;
    kind->job = origin->job.number;
    kind->task = origin->job.task;
}
