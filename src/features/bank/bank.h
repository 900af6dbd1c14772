/* The bank's operations. docs/bank.md says what each does. */
#pragma once

#include "api/arguments.h"
#include "features/bank/billing.h"

typedef bool operation_fn(const struct request *request, table_t *result, GError **error);

/* funds.c */
operation_fn bank_deposit, bank_withdraw, bank_transfer, bank_recharge, bank_balance, bank_deposits;

/* admit.c */
operation_fn bank_admit, bank_hold, bank_review_queue;

/* job_charges.c */
operation_fn bank_charge, bank_refund, bank_reassign;

/* statement.c and audit.c */
operation_fn bank_statement, bank_check;

/* rates.c */
operation_fn rate_set, rate_list, rate_import, rate_check;

/* projects.c and project_import.c */
operation_fn project_add, project_set, project_list, project_show, project_import, limit_set, limit_list;

/* Sets `is_repeat` if the request's --id was used before; fails if that was for something other than `what`.
 */
bool check_repeat(const struct request *request, const char *what, bool *is_repeat, table_t *result,
                  GError **error);

/* Bills afresh from a date. If that is in the past and changes runs, it fails unless told to go on. */
bool apply_from(const struct request *request, books_t *books, struct span window, const char *project,
                table_t *result, GError **error);
