/* Reads the values in what a scheduler's commands print. Every function here takes NULL for a text. */
#pragma once

#include "base/quantity.h"

/* Returns a copy of the text, or NULL if it is empty or a scheduler's word for none. The caller frees it. */
char *text_unless_none(const char *text);

/* Returns the whole number that the text is, or UNKNOWN. */
int64_t count_or_unknown(const char *text);

/* Returns the bytes in a size such as 4G, or UNKNOWN. A bare number is in `unit`. */
int64_t size_or_unknown(const char *text, int64_t unit);

/* Returns the milliseconds in a duration such as 1-02:00:00, or UNKNOWN. */
int64_t duration_or_unknown(const char *text);

/* Returns the instant of a local time that strptime() reads with this format, or UNKNOWN. */
int64_t local_time_or_unknown(const char *text, const char *format);

/* Returns the instant of a time in UTC that strptime() reads with this format, or UNKNOWN. */
int64_t utc_time_or_unknown(const char *text, const char *format);

/*
 * Returns the value in the listing's first line of the form "name value" or "name = value", or NULL if there
 * is no such line. The caller frees it.
 */
char *listed_setting(const char *listing, const char *name);
