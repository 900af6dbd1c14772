/* The operations that report on processes. Each is declared beside its function. */
#pragma once

#include "api/operation.h"

/* All of them, ending with NULL. */
extern const struct operation *const procs_operations[];
