/* For the commands that answer with a secret. */
#pragma once

#include "cli/command.h"

/*
 * Runs the command's operation. People get the text of that column alone on standard output, ready for a file
 * or a browser. With --csv or --json it prints the whole table.
 */
MUST_CHECK bool print_secret(struct invocation *call, const char *column, GError **error);
