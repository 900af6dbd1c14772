/* A table of projects, as `project list --csv` writes it or as a site keeps it in a spreadsheet. */
#pragma once

#include "base/params.h"
#include "logs/text_lines.h"

struct project_row {
    struct text_place place;
    params_t *changes; /* "project", and options of `project set` */
    bool is_slurms;    /* it is from a dump */
};

/* An empty array of struct project_row, which owns their changes. */
GArray *project_rows_new(void);

typedef struct {
    GArray *rows;
    GPtrArray *notes;           /* texts to free */
    const char *const *ignored; /* the columns to pass over; ends with NULL */
    /* These follow the latest header. */
    char separator;
    GPtrArray *header; /* NULL before the first */
} project_sheet_t;

void project_sheet_clear(project_sheet_t *sheet);

/* If the line is a header with a column for the project, the rows that follow are read by it. */
bool project_sheet_take_header(project_sheet_t *sheet, const char *line);

/* Reads the record that begins with `line`, the last that `lines` gave. */
bool project_sheet_read_row(project_sheet_t *sheet, const char *line, text_lines_t *lines, GError **error);
