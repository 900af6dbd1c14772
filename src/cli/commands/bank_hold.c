/* `bank hold` also has a form for the hooks that run when a job starts. */
#include "cli/hook_call.h"
#include "cli/output.h"
#include "cli/plain_call.h"
#include "features/bank/operations.h"

const struct command bank_hold_command = {
    .name = "bank hold",
    .operation = &bank_hold_operation,
    .options = { hook_options, field_options, output_options },
    .run = plain_call_or_hook,
};
