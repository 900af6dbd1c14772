/* Runs a command that only calls its operation and prints the table. Other commands use parts of that. */
#pragma once

#include "cli/call.h"

/* --fields */
extern const struct parameter field_options[];

/* Calls the command's operation and prints its table. A row with the status "failed" makes the command fail.
 */
bool plain_call(struct invocation *call, GError **error);

/*
 * Does the same, with the files that the operands name as the parameter "text". They are read as
 * text_file_append_marked() reads them.
 */
MUST_CHECK bool plain_call_with_files(struct invocation *call, bool follows_includes, GError **error);

/* Fails for wrong output options, so that they are found before the work. Tells if people will read the
 * table. */
MUST_CHECK bool plain_check_output(const struct invocation *call, bool *is_for_people, GError **error);

/* Reads the files that the operands name into the parameter "text". Fails if there are none. */
MUST_CHECK bool plain_read_files(struct invocation *call, GError **error);

/* Prints the columns that --fields names, else those of `usual_fields`, else, if that is NULL, all. */
MUST_CHECK bool plain_show(const struct invocation *call, const table_t *whole, const char *usual_fields,
                           GError **error);
