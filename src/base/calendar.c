#include "base/calendar.h"

#include <time.h>

static inline int64_t leap_days_before(unsigned year)
{
    return (year - 1) / 4 - (year - 1) / 100 + (year - 1) / 400;
}

/* This is done by hand because an import converts millions of dates, and timegm() takes a lock for each. */
inline int64_t date_to_days(struct date date)
{
    static const int days_before[] = { 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334 };
    /* The year's own leap day counts from March on. */
    int year = date.month > 2 ? date.year + 1 : date.year;
    int64_t leap_days = leap_days_before(year) - leap_days_before(1970);

    return (date.year - INT64_C(1970)) * 365 + leap_days + days_before[date.month - 1] + date.day - 1;
}

struct date date_from_days(int64_t days)
{
    time_t midnight = days * DAY;
    struct tm parts = { 0 };

    gmtime_r(&midnight, &parts);
    return (struct date){ parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday };
}

inline void date_write(int64_t days, char text[DATE_SIZE])
{
    const struct date date = date_from_days(days);

    g_snprintf(text, DATE_SIZE, "%04d-%02d-%02d", date.year, date.month, date.day);
}

bool date_is_valid(struct date date)
{
    return date.year >= 1969 && date.year < 2200 && date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           (date.day <= 28 || date.day <= g_date_get_days_in_month(date.month, date.year));
}

bool scan_date(const char **cursor, int64_t *wall)
{
    const char *text = *cursor;
    struct date date;

    if (!scan_digits(&text, 4, &date.year) || !scan_char(&text, '-') || !scan_digits(&text, 2, &date.month) ||
        !scan_char(&text, '-') || !scan_digits(&text, 2, &date.day) || !date_is_valid(date))
        return false;
    *cursor = text;
    *wall = date_to_days(date) * DAY;
    return true;
}

bool scan_clock(const char **cursor, bool seconds_optional, int64_t *seconds)
{
    const char *text = *cursor;
    int hour, minute, second = 0;

    if (!(scan_digits(&text, 2, &hour) || scan_digits(&text, 1, &hour)) || !scan_char(&text, ':') ||
        !scan_digits(&text, 2, &minute))
        return false;
    bool has_seconds = scan_char(&text, ':');
    if (!has_seconds && !seconds_optional)
        return false;
    if (has_seconds && !scan_digits(&text, 2, &second))
        return false;
    *cursor = text;
    *seconds = hour * HOUR + minute * MINUTE + second;
    return hour < 24 && minute < 60 && second < 60;
}

bool scan_utc_offset(const char **cursor, int64_t *offset)
{
    int hours, minutes = 0;

    if (scan_char(cursor, 'Z')) {
        *offset = 0;
        return true;
    }
    int sign = **cursor == '-' ? -1 : 1;
    if (!scan_char(cursor, '+') && !scan_char(cursor, '-'))
        return false;
    if (!scan_digits(cursor, 2, &hours))
        return false;
    bool has_colon = scan_char(cursor, ':');
    if (!scan_digits(cursor, 2, &minutes) && has_colon)
        return false;
    *offset = sign * (hours * HOUR + minutes * MINUTE);
    return hours <= 14 && minutes < 60;
}
