/*
 * Finds the job of each process that the kernel has accounted for. A record names no job, only a parent. So
 * the job comes from the agent's last sample of that process, or else from its nearest ancestor whose job is
 * known.
 */
#pragma once

#include "probe/node_processes.h"

/* Sets the job of each record in `ended`, and marks the node's processes that have a record as ended. */
void lineage_tie(proc_list_t *ended, struct node_processes *node);
