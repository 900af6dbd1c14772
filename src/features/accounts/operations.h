/* The store's half of `project apply`. */
#pragma once

#include "api/operation.h"

/* All of them, ending with NULL. */
extern const struct operation *const accounts_operations[];
