#include "features/requests/operations.h"

const struct operation *const requests_operations[] = {
    &request_add_operation,     &request_list_operation,     &request_approve_operation,
    &request_decline_operation, &request_withdraw_operation, NULL,
};
