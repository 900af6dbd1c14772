/* What spreadsheets, pandas and R make of a table's values when they save it again. */
#pragma once

#include "base/quantity.h"

/*
 * Reads a whole number, also as 3.0, 14,400 or R's 1e+05. `has_decimal_comma` says that the file may write
 * 3,0. It refuses 1.000, which may be 1 or 1000, and Excel's 1.74E+09, which has lost digits.
 */
bool resaved_parse_whole(const char *text, bool has_decimal_comma, int64_t *number);

/* Returns true if this is a word for an empty cell, such as NA. */
bool resaved_is_missing(const char *text);
