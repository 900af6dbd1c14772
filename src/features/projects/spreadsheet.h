/* Reads a table of projects, as `project list --csv` writes it or as a site keeps it in a spreadsheet. */
#pragma once

#include "base/table.h"
#include "features/projects/change.h"

/* The caller sets the first three fields and keeps owning them. The others follow the latest header. */
typedef struct {
    GArray *rows;               /* struct project_row: where the rows go */
    table_t *result;            /* where notes for the user go */
    const char *const *ignored; /* the columns to pass over; ends with NULL */
    char separator;
    GPtrArray *header; /* the names of the columns; NULL before the first header */
} project_sheet_t;

/* Frees the header. */
void project_sheet_clear(project_sheet_t *sheet);

/* Returns true if the line is a header with a column for the project. The rows that follow are read by it. */
bool project_sheet_take_header(project_sheet_t *sheet, const char *line);

/*
 * Reads the record that begins with `line`, the last that `lines` gave, and adds its row. Totals and repeated
 * headers add none. Fails with ERROR_INPUT if the record could be misread.
 */
MUST_CHECK bool project_sheet_read_row(project_sheet_t *sheet, const char *line, text_lines_t *lines,
                                       GError **error);
