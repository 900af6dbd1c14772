/* The operations of fair share. Each is declared beside its function. */
#pragma once

#include "api/operation.h"

/* All of them, ending with NULL. */
extern const struct operation *const share_operations[];
