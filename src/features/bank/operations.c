#include "features/bank/operations.h"

const struct operation *const bank_operations[] = {
    &limit_set_operation,     &limit_list_operation,    &rate_set_operation,
    &rate_import_operation,   &rate_list_operation,     &rate_check_operation,
    &balance_operation,       &admit_operation,         &bank_quote_operation,
    &bank_deposit_operation,  &bank_withdraw_operation, &bank_transfer_operation,
    &bank_recharge_operation, &bank_deposits_operation, &bank_hold_operation,
    &bank_charge_operation,   &bank_reassign_operation, &bank_statement_operation,
    &bank_check_operation,    &queue_review_operation,  NULL,
};
