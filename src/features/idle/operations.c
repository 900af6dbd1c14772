#include "features/idle/operations.h"

const struct operation *const idle_operations[] = {
    &idle_list_operation,        &idle_log_operation,         &sync_idle_operation,
    &sync_idle_cancel_operation, &sync_idle_failed_operation, NULL,
};
