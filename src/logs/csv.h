/* The records of a small table that a person keeps in a spreadsheet. */
#pragma once

#include "logs/text_lines.h"

/* What may stand between its cells. */
#define CSV_SEPARATORS ",;\t|"

/*
 * An array of the cells, trimmed, of the record that begins with `line`. A quoted cell may go on over further
 * lines, which are taken from `more` unless that is NULL. Returns NULL if the quotes are wrong.
 */
GPtrArray *csv_record(const char *line, char separator, text_lines_t *more, GError **error);
