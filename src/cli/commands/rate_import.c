/* `rate import` reads its files on the user's machine, and sends their text. */
#include "cli/output.h"
#include "cli/plain_call.h"
#include "features/bank/operations.h"

const struct command rate_import_command = {
    .name = "rate import",
    .operation = &rate_import_operation,
    .options = { field_options, output_options },
    .run = plain_call_with_files,
};
