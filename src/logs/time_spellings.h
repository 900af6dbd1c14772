/* Dates with times, as SLURM_TIME_FORMAT, `date`, spreadsheets, pandas and R spell them. */
#pragma once

#include "base/zone.h"

/* How to read 01/02/2025. */
enum date_order { ORDER_OPEN, ORDER_DAY_FIRST, ORDER_MONTH_FIRST };

/* How much a text says of a time, from least to most. */
enum time_detail {
    TIME_UNREADABLE,
    TIME_OPEN_ORDER,   /* it is open which number is the day */
    TIME_OPEN_ZONE,    /* its zone's abbreviation is not known, or several zones have it */
    TIME_WITHOUT_YEAR, /* such as "1 Mar 09:00", "Ystday 09:00" or "09:00:00" */
    TIME_TO_THE_DAY,
    TIME_TO_THE_MINUTE,
    TIME_TO_THE_SECOND,
};

struct spelt_time {
    enum time_detail detail;
    int64_t time;          /* from TIME_TO_THE_DAY on */
    bool is_wall;          /* it names no zone, so `time` is a wall time and not an instant */
    enum date_order shows; /* what a date such as 13/02/2025 says about the others in its file */
};

/* Returns what the text says. `zone` settles an abbreviation such as CST, and may be NULL. */
struct spelt_time time_spelling_read(const char *text, enum date_order order, zone_t *zone);

/*
 * Reads a duration such as "1 days 01:00:00", "1 day, 1:00:00", "1:00:00 AM", "P1DT1H0M0S" or "1d 1H 0M 0S".
 * Returns false for anything else.
 */
bool duration_spelling_read(const char *text, int64_t *milliseconds);
