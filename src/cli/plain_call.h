/* For commands that only run the operation of their name and print its table. */
#pragma once

#include "cli/call.h"

/* --fields */
extern const struct parameter field_options[];

/* "bank deposit" runs "bank-deposit". A table with a status of "failed" makes the command fail. */
bool plain_call(struct invocation *call, GError **error);

/* The same, with the files that the operands name as the parameter "text". */
bool plain_call_with_files(struct invocation *call, GError **error);

/* The rest is for commands that do more than that. */

/* The name of the command's operation. */
char *plain_operation_of(const struct invocation *call);

/* Finds wrong output options before the work. */
bool plain_check_output(const struct invocation *call, bool *is_for_people, GError **error);

/* Sets the parameter "text". */
bool plain_read_files(struct invocation *call, GError **error);

/* Prints the columns of --fields, else the usual ones, else with NULL all. */
bool plain_show(const struct invocation *call, const table_t *whole, const char *usual_fields,
                GError **error);
