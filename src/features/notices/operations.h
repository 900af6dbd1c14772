/* The operations on notices. Each is declared beside its function. */
#pragma once

#include "api/operation.h"

extern const struct operation notify_operation, notice_set_operation, notice_list_operation;

/* All of them, ending with NULL. */
extern const struct operation *const notices_operations[];
