/* The operations of process accounting. Each is declared beside its function. */
#pragma once

#include "api/operation.h"

/* If its request has a feed, it sums that in place of the store; stream.h says when it can. */
extern const struct operation procs_operation;

/* Returns true if its parameters ask about the processes' jobs, in a filter, a key or a field. */
bool procs_needs_jobs(const params_t *params);

/* All of them, ending with NULL. */
extern const struct operation *const procs_operations[];
