/* The operations of all features, for the command line and the server. */
#pragma once

#include "api/operation.h"

/* Returns every operation, ending with NULL. The array lasts as long as the program. */
const struct operation *const *operations_all(void);

/* Returns the operation of this name, or NULL if there is none. */
const struct operation *operation_named(const char *name);
