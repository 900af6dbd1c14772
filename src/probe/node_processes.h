/* Keeps track of all of a node's processes, and of the job that each belongs to. It asks no scheduler. */
#pragma once

#include "probe/origin.h"

/*
 * Returns an empty table. `root` is as in struct target, and `host` is the node's name; both must outlive the
 * table. Free it with node_processes_free().
 */
struct node_processes *node_processes_new(const char *root, const char *host);
void node_processes_free(struct node_processes *node);

/* Reads the known processes afresh. With `finds_new`, it also lists /proc for the rest. */
void node_processes_update(struct node_processes *node, bool finds_new, int64_t time_ms);

/*
 * Returns the process with this pid, or NULL. If it is not known yet, it and its ancestors are read from
 * /proc. The table keeps it.
 */
struct node_process *node_processes_look_up(struct node_processes *node, pid_t pid);

/* Returns up to `limit` processes that still run, without the kernel's threads. The caller frees the list. */
proc_list_t *node_processes_list_running(const struct node_processes *node, size_t limit);
