/* The bank's operations. Each is declared beside its function, and docs/bank.md says what it does. */
#pragma once

#include "api/operation.h"

extern const struct operation rate_set_operation, rate_import_operation, rate_list_operation,
    rate_check_operation;
extern const struct operation limit_set_operation, limit_list_operation;
extern const struct operation balance_operation, bank_deposits_operation, bank_statement_operation;
extern const struct operation bank_deposit_operation, bank_withdraw_operation, bank_transfer_operation;
extern const struct operation admit_operation, bank_quote_operation, bank_hold_operation,
    queue_review_operation;
extern const struct operation bank_charge_operation, bank_reassign_operation;
extern const struct operation bank_recharge_operation, bank_check_operation;
extern const struct operation bank_postpaid_operation, bank_fee_operation;

/* All of them, ending with NULL. */
extern const struct operation *const bank_operations[];
