/* The operations that report on jobs. Each is declared beside its function. */
#pragma once

#include "api/operation.h"

/* All of them, ending with NULL. */
extern const struct operation *const report_operations[];
