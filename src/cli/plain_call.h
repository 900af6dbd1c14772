/* Runs a command that only calls its operation and prints the table. Other commands use parts of that. */
#pragma once

#include "cli/call.h"
#include "cli/output.h"

/* --fields */
extern const struct parameter field_options[];

/* Calls the command's operation and prints its table. A row with the status "failed" fails the command. */
bool plain_call(struct invocation *call, GError **error);

/* Prints the columns that --fields names, else those of `usual_fields`, else, if that is NULL, all. */
MUST_CHECK bool plain_show(const struct invocation *call, const table_t *whole, const char *usual_fields,
                           GError **error);

/* Returns true if a row has the status "failed". */
bool plain_has_failure(const table_t *table);
