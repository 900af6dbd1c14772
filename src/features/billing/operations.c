#include "features/billing/operations.h"

const struct operation *const billing_operations[] = {
    &bank_refund_operation, &bank_void_operation, &bank_stop_operation,
    &bank_close_operation,  &invoice_operation,   NULL,
};
