/* All the formats of logs, and finding out which of them a log has. */
#pragma once

#include "logs/format.h"

/* Returns the formats' names as "a, b or c", for help texts. The text is never freed. */
const char *log_format_names(void);

/* Returns the format that --type calls so. Fails with ERROR_USAGE for a name that no format has. */
const struct format *format_named(const char *name, GError **error);

/*
 * Reads a log of the type that the options name, or else of the format that it is recognised to have. Fails
 * with ERROR_INPUT if the log is of no known format or cannot be read to its end.
 */
bool format_read(input_t *input, const struct read_options *options, const struct sink *sink, GError **error);
