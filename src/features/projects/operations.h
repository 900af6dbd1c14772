/* The operations on projects and their limits. Each is declared beside its function. */
#pragma once

#include "api/operation.h"

/* All of them, ending with NULL. */
extern const struct operation *const projects_operations[];
