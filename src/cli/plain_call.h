/* For commands that only run the operation of their name and print its table. */
#pragma once

#include "cli/call.h"

/* --fields */
extern const struct parameter field_options[];

/* "bank deposit" runs "bank-deposit". A table with a status of "failed" makes the command fail. */
bool plain_call(struct invocation *call, GError **error);

/* The same, with the files that the operands name as the parameter "text". */
bool plain_call_with_files(struct invocation *call, GError **error);

/* The same, or with --hook one line for a hook to read, soon, whatever happens. */
bool plain_call_or_hook(struct invocation *call, GError **error);
