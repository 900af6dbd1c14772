/* Reads a table of users or projects, as `list --csv` writes it or as an office keeps it in a spreadsheet. */
#pragma once

#include "base/params.h"
#include "base/table.h"
#include "logs/text_lines.h"
#include "store/attributes.h"

/* What `user import` and `project import` make of a line of a file. */
struct sheet_row {
    struct text_place place; /* the file and line, for messages */
    params_t *changes;       /* "user" or "project", and options of `set`; the array of rows owns them */
    bool is_from_dump;       /* it comes from `sacctmgr dump`, and not from a spreadsheet */
    const char *cluster;     /* whose dump that is, if it says so */
    const char *holder;      /* the user or project as it is stored, once the import has found that */
};

/* The caller sets the first six fields and keeps owning them. The others follow the latest header. */
typedef struct {
    enum holder_kind kind;
    GArray *rows;               /* struct sheet_row: where the rows go */
    table_t *result;            /* where notes for the user go */
    const char *const *ignored; /* the columns to pass over; ends with NULL */
    const char *const *asked;   /* the columns that --attributes names; ends with NULL */
    const GPtrArray *known;     /* the names of the store's attributes */
    char separator;
    GPtrArray *header;  /* what each column holds; NULL before the first header */
    GPtrArray *unasked; /* the columns with values that were passed over, since nobody asked for them */
} sheet_t;

void sheet_clear(sheet_t *sheet);

/* Adds a note that names the columns which were not taken as attributes, if there were any. */
void sheet_note_unasked(const sheet_t *sheet);

/* Returns true if the line is a header with a column for the user or project. Later rows are read by it. */
bool sheet_take_header(sheet_t *sheet, const char *line);

/*
 * Reads the record that begins with `line`, the last that `lines` gave, and adds its row. Totals and repeated
 * headers add none. Fails with ERROR_INPUT if the record could be misread.
 */
MUST_CHECK bool sheet_read_row(sheet_t *sheet, const char *line, text_lines_t *lines, GError **error);
