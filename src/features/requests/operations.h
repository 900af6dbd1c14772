/* The operations on managers' requests. docs/requests.md says what each does. */
#pragma once

#include "api/operation.h"

extern const struct operation request_add_operation, request_list_operation, request_approve_operation,
    request_decline_operation, request_withdraw_operation;

/* All of them, ending with NULL. */
extern const struct operation *const requests_operations[];
