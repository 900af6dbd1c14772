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

static inline bool is_known(int64_t quantity)
{
    return quantity >= 0;
}

/* Unknown if either is unknown or the product overflows. */
int64_t quantity_times(int64_t a, int64_t b);

/* The sum of those that are known; it stops at the largest number rather than overflow. */
int64_t quantity_plus(int64_t a, int64_t b);

/* Reads 1 to 18 digits and moves the cursor past them. */
static inline bool scan_count(const char **cursor, int64_t *count)
{
    const char *end = *cursor;
    uint64_t value = 0;

    for (unsigned digit; (digit = (unsigned char)*end - (unsigned)'0') <= 9; end++)
        value = value * 10 + digit;
    if (end == *cursor || end - *cursor > 18)
        return false;
    *cursor = end;
    *count = (int64_t)value;
    return true;
}

/* Moves the cursor past the character if it is next. */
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

/* These take the whole text, and leave the result alone when they fail. */
bool parse_count(const char *text, int64_t *count);
bool parse_scaled(const char *text, int64_t unit, int64_t *scaled);
bool parse_size(const char *text, int64_t unit, int64_t *bytes);

/* [D-]HH:MM:SS with unbounded hours, MM:SS, or plain seconds; seconds may have a fraction. */
bool parse_duration(const char *text, int64_t *milliseconds);

/* Only [D-]H:MM:SS, since people mean different things by 30 and by 1:30. */
bool parse_long_duration(const char *text, int64_t *milliseconds);

/* From 0 to 1. */
bool parse_fraction(const char *text, int64_t *millionths);

/* With zeros in front up to `least_digits`. For long lists, where printf() would be much of the work. */
void append_integer(GString *out, int64_t number, int least_digits);

/* As "%.*f" does. */
void append_rounded(GString *out, double number, int decimals);

/* "1.5 GiB" */
void append_size(GString *out, int64_t bytes);

/* [D-]HH:MM:SS, with the milliseconds of a duration under a minute that has any. */
void append_duration(GString *out, int64_t milliseconds);

/* "1,234,567.8" */
void append_grouped(GString *out, double number, int decimals);
