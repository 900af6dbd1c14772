/* Finds the columns and the separator of sacct's parsable output, from its header or from its first row. */
#pragma once

#include "schedulers/slurm/sacct/pieces.h"

/* Sets the layout and the dialect from a header. Returns false if the line is no header. */
bool sacct_parse_header(const char *line, struct sacct_layout *layout, struct dialect *dialect);

/* R's write.table() puts a name before each row, but none above them. If this row has one, adds a column. */
void sacct_allow_row_names(const char *header, const char *first_row, struct sacct_layout *layout,
                           const struct dialect *dialect);

/* Sets the layout from the value of --columns. Fails with ERROR_INPUT if that names none of sacct's. */
bool sacct_name_columns(const char *columns, struct sacct_layout *layout, GError **error) MUST_CHECK;

/*
 * Finds a separator with which the row is valid for the layout, and completes the layout. Returns false if
 * there is none.
 */
bool sacct_find_dialect(const char *row, struct sacct_layout *layout, struct dialect *dialect);

/*
 * Does the same for a row that is not valid, by taking the usual separator that gives the most cells. Returns
 * false if it has none of those.
 */
bool sacct_guess_dialect(const char *row, struct sacct_layout *layout, struct dialect *dialect);

/* Returns true if a line that is not read as a row should be reported, and not passed over as a title. */
bool sacct_looks_like_row(const char *line);
