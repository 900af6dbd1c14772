/* Days, weeks, months, quarters and years, as a zone's calendar has them. */
#pragma once

#include "base/zone.h"

enum period_unit {
    PERIOD_DAY,
    PERIOD_WEEK,
    PERIOD_MONTH,
    PERIOD_QUARTER,
    PERIOD_YEAR,
    PERIOD_FISCAL_YEAR,
    PERIOD_NONE
};

/* The name of each unit, ending with NULL. */
extern const char *const period_names[];
#define PERIODS_HELP "day week month quarter year fiscal_year"

struct period {
    int64_t since, until;
    char label[16]; /* 2025-03-01, 2025-W09, 2025-03, 2025-Q1, 2025 or FY2025 */
};

/*
 * Sets the month, from 1 to 12, in which the site's fiscal year begins. It is January until then. Like the
 * local zone it holds for the whole process, so call this before there are threads.
 */
void fiscal_year_set_first_month(int month);

/* Reads a month's number, or its English name or the first three letters of that, in any capitals. */
bool parse_month_of_year(const char *text, int64_t *month);

/* Returns the fiscal year that ends in this calendar year. */
struct period fiscal_year_ending_in(zone_t *zone, int year);

/* Returns the same day and hour in another month, or that month's end if it has no such day. */
int64_t months_later(zone_t *zone, int64_t instant, int months);

/*
 * Returns the start of the window that ends at `since`, and is as long by the calendar. So a window of whole
 * months gives as many months, and one of whole days as many days, however long those were.
 */
int64_t start_of_window_before(zone_t *zone, int64_t since, int64_t until);

/* Returns the whole period that holds the instant. The unit must not be PERIOD_NONE. */
struct period period_around(enum period_unit unit, zone_t *zone, int64_t instant);

/*
 * Returns the periods (struct period) that touch the window, in order and cut to fit it. With PERIOD_NONE the
 * window is the one period. The caller frees the array.
 */
GArray *periods_between(enum period_unit unit, zone_t *zone, int64_t since, int64_t until);

/* Returns the index of the first period that ends after the instant, or their count if none does. */
size_t periods_find(const GArray *periods, int64_t instant);

/* Returns the unit of this name, in any capitals, or PERIOD_NONE if there is none. */
enum period_unit period_unit_named(const char *name);
