/* What the reader of sacct's parsable output needs, to hand on a file that turns out to be aligned. */
#pragma once

#include "logs/reading.h"

/* Whether this is the line of dashes below a header. */
bool sacct_is_rule(const char *line);

/* Whether the line is a valid row of aligned output with the columns that --columns names. */
bool sacct_aligned_fits(const char *columns, const char *line);

/* Reads the rest of the file. `line_above` is the line that was read last, or empty. */
bool sacct_aligned_read(reading_t *reading, const char *line_above, GError **error);
