/* The records of a small table that a person keeps in a spreadsheet. */
#pragma once

#include "logs/text_lines.h"

/* What may stand between its cells. */
#define CSV_SEPARATORS ",;\t|"

/*
 * Returns the trimmed cells of the record that begins with `line`, as an array that the caller frees. A
 * quoted cell may go on over further lines, which are taken from `more` unless that is NULL. Fails with
 * ERROR_INPUT if the quotes are wrong, or the text is not UTF-8.
 */
GPtrArray *csv_record(const char *line, char separator, text_lines_t *more, GError **error);
