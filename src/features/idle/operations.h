/* The operations on idle jobs. */
#pragma once

#include "api/operation.h"

extern const struct operation idle_list_operation, idle_log_operation, sync_idle_operation,
    sync_idle_cancel_operation, sync_idle_failed_operation;

/* All of them, ending with NULL. */
extern const struct operation *const idle_operations[];
