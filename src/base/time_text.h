/* Times and intervals as people and programs give them, in every option, parameter and config key. */
#pragma once

#include "base/period.h"

/* A form that names a whole period, such as now/d, gives its start for `since` and its end for `until`. */
enum time_role { TIME_SINCE, TIME_UNTIL };

/*
 * Reads a time into seconds since 1970, between 0 and LAST_TIME. It takes these forms:
 *
 *   2025, 2025-03, 2025-03-01, 2025-03-01T12:00   in the zone
 *   2025-03-01T12:00:00.250Z                      RFC 3339, rounded to the nearest second
 *   1740830400, 1740830400250                     9 or 10 digits of seconds since 1970, or 13 of milliseconds
 *   FY2026                                        the start of the fiscal year that ends in 2026
 *   now, today, 30d, +90d                         from `now`
 *   now-30days, now-6h, now-1M/M, now/fy          as sacct and Grafana write them
 *
 * Fails with ERROR_USAGE for anything else.
 */
bool parse_time(zone_t *zone, const char *text, int64_t now, enum time_role role, int64_t *instant,
                GError **error);

/* Reads 2026 or FY2026 as the fiscal year that ends in 2026. Returns false for anything else. */
bool parse_fiscal_year(zone_t *zone, const char *text, struct period *period);

/* What a number with no unit means in an interval. Zero never needs a unit. */
enum bare_number { BARE_IS_SECONDS, BARE_IS_REFUSED };

/* Reads an interval such as 90s, 5m, 1.5h, 1d or 2w. Otherwise it returns false and leaves the result. */
bool parse_interval(const char *text, enum bare_number bare, int64_t *milliseconds);

/* Reads an interval that must have its unit, as the config's do, and rounds it to whole seconds. */
bool parse_timespan(const char *text, int64_t *seconds);
