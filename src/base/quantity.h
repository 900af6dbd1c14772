/* Numbers, sizes and durations as schedulers write them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Every quantity is zero or more, which leaves -1 to mean "not known". */
#define UNKNOWN INT64_C(-1)

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define MINUTE INT64_C(60)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* Returns false for UNKNOWN. */
static inline bool is_known(int64_t quantity)
{
    return quantity >= 0;
}

/* Returns -1, 0 or 1 as the first is less than, equal to or greater than the second, as sorting needs. */
static inline int compare_integers(int64_t a, int64_t b)
{
    if (a == b)
        return 0;
    return a < b ? -1 : 1;
}

/* Returns the product, or UNKNOWN if either is unknown or it overflows. */
int64_t quantity_times(int64_t a, int64_t b);

/* Returns the sum of those that are known. It stops at the largest number rather than overflow. */
int64_t quantity_plus(int64_t a, int64_t b);

/* Each scan_ function moves the cursor past what it has read there, and returns false for other text. */

/* Reads 1 to 18 digits. */
static inline bool scan_count(const char **cursor, int64_t *count)
{
    const char *end = *cursor;
    uint64_t value = 0;

    for (; *end >= '0' && *end <= '9'; end++)
        value = value * 10 + (uint64_t)(*end - '0');
    if (end == *cursor || end - *cursor > 18)
        return false;
    *cursor = end;
    *count = (int64_t)value;
    return true;
}

/* Reads this one character. */
static inline bool scan_char(const char **cursor, char wanted)
{
    if (**cursor != wanted)
        return false;
    ++*cursor;
    return true;
}

/* Reads digits with an optional fraction, times `unit`, rounded. */
bool scan_scaled(const char **cursor, int64_t unit, int64_t *scaled);

/* Reads a number with an optional K, M, G, T or P (powers of 1024) and B. A bare number is in `unit`. */
bool scan_size(const char **cursor, int64_t unit, int64_t *bytes);

/* Each parse_ function reads a whole text. For any other text it returns false and leaves the result. */

/* Reads what scan_count() does. */
bool parse_count(const char *text, int64_t *count);

/* Reads what scan_scaled() does. */
bool parse_scaled(const char *text, int64_t unit, int64_t *scaled);

/* Reads what scan_size() does. */
bool parse_size(const char *text, int64_t unit, int64_t *bytes);

/* Reads [D-]HH:MM:SS with any number of hours, MM:SS, or plain seconds. The seconds may have a fraction. */
bool parse_duration(const char *text, int64_t *milliseconds);

/* Reads only [D-]H:MM:SS, since people mean different things by 30 and by 1:30. */
bool parse_long_duration(const char *text, int64_t *milliseconds);

/* Reads a number from 0 to 1. */
bool parse_fraction(const char *text, int64_t *millionths);

/* Reads 0% to 100% as a fraction. */
bool parse_percentage(const char *text, int64_t *millionths);

/* Appends an integer, with zeros in front up to `least_digits`. printf() is too slow for long listings. */
void append_integer(GString *out, int64_t number, int least_digits);

/* Appends a number as "%.*f" does. */
void append_rounded(GString *out, double number, int decimals);

/* Appends a size for people, such as "1.5 GiB". */
void append_size(GString *out, int64_t bytes);

/* Appends [D-]HH:MM:SS, with the milliseconds of a duration under a minute that has any. */
void append_duration(GString *out, int64_t milliseconds);

/* Appends a number with commas between its thousands, such as "1,234,567.8". */
void append_grouped(GString *out, double number, int decimals);
