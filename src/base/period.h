/* Days, weeks, months, quarters and years, as a zone's calendar has them. */
#pragma once

#include "base/zone.h"

enum period_unit { PERIOD_DAY, PERIOD_WEEK, PERIOD_MONTH, PERIOD_QUARTER, PERIOD_YEAR, PERIOD_NONE };

/* The name of each unit, ending with NULL. */
extern const char *const period_names[];

struct period {
    int64_t since, until;
    char label[16]; /* 2025-03-01, 2025-W09, 2025-03, 2025-Q1 or 2025 */
};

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
