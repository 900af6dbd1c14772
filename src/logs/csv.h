/* The records of a small table that a person keeps in a spreadsheet. */
#pragma once

#include "base/calendar.h"
#include "logs/text_lines.h"

/* What may stand between its cells. */
#define CSV_SEPARATORS ",;\t|"

/*
 * Returns the trimmed cells of the record that begins with `line`, as an array that the caller frees. A
 * quoted cell may go on over further lines, which are taken from `more` unless that is NULL. Fails with
 * ERROR_INPUT if the quotes are wrong, or the text is not UTF-8.
 */
GPtrArray *csv_record(const char *line, char separator, text_lines_t *more, GError **error);

/*
 * Reads a date as spreadsheets save it: 2026-03-15, 2026-03, 15.03.2026, 3/15/2026, 15 Mar 2026 and the like.
 * A time of day after it is passed over. Fails with ERROR_INPUT if it is no date, or could be two.
 */
MUST_CHECK bool csv_date(const char *cell, struct date *date, GError **error);
