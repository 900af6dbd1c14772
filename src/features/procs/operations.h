/* The operations of process accounting. Each is declared beside its function. */
#pragma once

#include "api/operation.h"

/* If its request has a feed, it sums that in place of the store; stream.h says when it can. */
extern const struct operation procs_operation;

/* All of them, ending with NULL. */
extern const struct operation *const procs_operations[];
