/* Finds the columns and the separator of sacct's parsable output, from its header or from its first row. */
#pragma once

#include "schedulers/slurm/sacct/pieces.h"

/* False if the line is no header. */
bool sacct_parse_header(const char *line, struct sacct_layout *layout, struct dialect *dialect);

/* R's write.table() puts a name before each row, but none above them. If this row has one, adds a column. */
void sacct_allow_row_names(const char *header, const char *first_row, struct sacct_layout *layout,
                           const struct dialect *dialect);

/* Sets the layout from the value of --columns. */
bool sacct_name_columns(const char *columns, struct sacct_layout *layout, GError **error);

/* Finds a separator with which the row is valid for the layout, and completes the layout. */
bool sacct_find_dialect(const char *row, struct sacct_layout *layout, struct dialect *dialect);

/* The same for a row that is not valid: it takes the usual separator that gives the most cells, if any. */
bool sacct_guess_dialect(const char *row, struct sacct_layout *layout, struct dialect *dialect);

/* Whether a line that is not read as a row should be reported, and not passed over as a title. */
bool sacct_looks_like_row(const char *line);
