#include "features/share/operations.h"

const struct operation *const share_operations[] = {
    &share_operation,
    &share_check_operation,
    &share_why_operation,
    &share_simulate_operation,
    &share_plan_operation,
    &share_record_operation,
    NULL,
};
