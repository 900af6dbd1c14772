#include "features/billing/operations.h"

const struct operation *const billing_operations[] = {
    &bank_refund_operation,
    NULL,
};
