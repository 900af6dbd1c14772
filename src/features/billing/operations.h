/* The operations of monthly billing. Each is declared beside its function; see docs/invoices.md. */
#pragma once

#include "api/operation.h"

extern const struct operation bank_refund_operation, bank_void_operation, bank_stop_operation,
    bank_close_operation, invoice_operation;

/* All of them, ending with NULL. */
extern const struct operation *const billing_operations[];
