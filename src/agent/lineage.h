/* Ties the kernel's records, which name only a parent, to jobs. */
#pragma once

#include "probe/node_processes.h"

/* Sets the tie of each record, and marks the survey's processes that have thereby ended. */
void lineage_tie(proc_list_t *ended, struct node_processes *survey);
