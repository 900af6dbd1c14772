/* Dates with no zone. A "wall" time counts seconds from 1970-01-01 00:00 on some local clock. */
#pragma once

#include "base/quantity.h"

/* Times end here (the year 2200), so that a wrong digit cannot spread a run over millennia. */
#define LAST_TIME INT64_C(7258118400)

struct date {
    int year, month, day;
};

/* Returns how many days a valid date is after 1970-01-01. */
int64_t date_to_days(struct date date);

/* Returns the date that is so many days after 1970-01-01. */
struct date date_from_days(int64_t days);

/* The bytes that a date takes as YYYY-MM-DD. */
#define DATE_SIZE 11

/* Writes the day that is so many after 1970-01-01 in that form. */
void date_write(int64_t days, char text[DATE_SIZE]);

/* Returns true if there is such a day, from 1969 to 2199. */
bool date_is_valid(struct date date);

/* Each scan_ function moves the cursor past what it has read there, and returns false for other text. */

/* Reads exactly `digits` digits. */
static inline bool scan_digits(const char **cursor, int digits, int *number)
{
    int value = 0;

#pragma GCC unroll 4
    for (int i = 0; i < digits; i++) {
        unsigned digit = (unsigned char)(*cursor)[i] - '0';
        if (digit > 9)
            return false;
        value = value * 10 + (int)digit;
    }
    *cursor += digits;
    *number = value;
    return true;
}

/* Reads YYYY-MM-DD as the wall time of its midnight. */
bool scan_date(const char **cursor, int64_t *wall);

/* Reads H:MM:SS, or with `seconds_optional` also H:MM, as seconds after midnight. */
bool scan_clock(const char **cursor, bool seconds_optional, int64_t *seconds);

/* Reads Z, +hh, +hhmm or +hh:mm as seconds east of UTC. */
bool scan_utc_offset(const char **cursor, int64_t *offset);

/* Divides by a positive number and rounds down, where C would round a negative result up. */
static inline int64_t floor_divide(int64_t a, int64_t b)
{
    return a % b < 0 ? a / b - 1 : a / b;
}
