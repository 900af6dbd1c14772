/* What the reader of sacct's parsable output needs, to hand on a file that turns out to be aligned. */
#pragma once

#include "logs/reading.h"

/* Returns true for the line of dashes below a header. */
bool sacct_is_rule(const char *line);

/* Returns true if the line is a valid row of aligned output with the columns that --columns names. */
bool sacct_aligned_fits(const char *columns, const char *line);

/*
 * Reads the rest of the file. `line_above` is the line that was read last, or empty. Fails with ERROR_INPUT
 * if it finds no columns.
 */
bool sacct_aligned_read(reading_t *reading, const char *line_above, GError **error) MUST_CHECK;
