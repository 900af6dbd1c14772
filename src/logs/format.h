/* Reading a log whose format is known. */
#pragma once

#include "logs/reading.h"

/* Reads a log into the sink. Fails with ERROR_INPUT if it cannot be read to its end. */
bool format_read_as(const struct format *format, input_t *input, const struct read_options *options,
                    const struct sink *sink, GError **error) MUST_CHECK;

/* Returns true, and tells the sink so, if an unread log has nothing but blanks. */
bool format_note_if_empty(input_t *input, const struct sink *sink);

/* Fails with ERROR_INPUT if no format can read an unread log, as when it is UTF-16 or a zip file. */
bool format_check_encoding(input_t *input, GError **error) MUST_CHECK;
