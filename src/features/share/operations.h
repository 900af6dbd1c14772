/* The operations of fair share. Each is declared beside its function. */
#pragma once

#include "api/operation.h"

extern const struct operation share_operation;
extern const struct operation share_check_operation;
extern const struct operation share_why_operation;
extern const struct operation share_simulate_operation;
extern const struct operation share_plan_operation;
extern const struct operation share_record_operation;

/* All of them, ending with NULL. */
extern const struct operation *const share_operations[];
