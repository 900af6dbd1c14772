#include "base/time_text.h"

#include "base/error.h"

#include <string.h>

#define MILLISECOND_DIGITS 13

/* A unit has either a fixed length in seconds, or a number of calendar months. */
struct time_unit {
    const char *name; /* any start of it will do, such as "d" or "day" */
    int64_t seconds;
    int months;
    enum period_unit period; /* PERIOD_NONE for one that is shorter than a day */
};

static const struct time_unit time_units[] = {
    { "seconds", .seconds = 1, .period = PERIOD_NONE },
    { "minutes", .seconds = MINUTE, .period = PERIOD_NONE },
    { "hours", .seconds = HOUR, .period = PERIOD_NONE },
    { "days", .seconds = DAY, .period = PERIOD_DAY },
    { "weeks", .seconds = 7 * DAY, .period = PERIOD_WEEK },
    { "M", .months = 1, .period = PERIOD_MONTH },
    { "Q", .months = 3, .period = PERIOD_QUARTER },
    { "y", .months = 12, .period = PERIOD_YEAR },
    { "fy", .months = 12, .period = PERIOD_FISCAL_YEAR },
};

/* Reads the letters at the cursor as a unit. Returns NULL if they name none. */
static const struct time_unit *scan_unit(const char **cursor)
{
    size_t length = 0;

    while (g_ascii_isalpha((*cursor)[length]))
        length++;
    for (size_t i = 0; length > 0 && i < G_N_ELEMENTS(time_units); i++) {
        if (strncmp(time_units[i].name, *cursor, length) == 0) {
            *cursor += length;
            return &time_units[i];
        }
    }
    return NULL;
}

/*
 * Moves an instant by so many units, back if the count is negative. With `keeps_clock`, a step of days ends
 * at the same time of day although the clocks changed meanwhile. Fails if the step leads out of all range.
 */
static bool shift(zone_t *zone, const struct time_unit *unit, int64_t count, bool keeps_clock,
                  int64_t *instant)
{
    int64_t longest = unit->months ? 31 * DAY * unit->months : unit->seconds;

    if (ABS(count) > LAST_TIME / longest)
        return false;
    if (unit->months) {
        g_autoptr(GDateTime) wall = g_date_time_new_from_unix_utc(zone_wall_time(zone, *instant));
        g_autoptr(GDateTime) moved = g_date_time_add_months(wall, (int)count * unit->months);
        *instant = zone_instants(zone, g_date_time_to_unix(moved)).first;
    } else if (keeps_clock && unit->period != PERIOD_NONE) {
        *instant = zone_instants(zone, zone_wall_time(zone, *instant) + count * unit->seconds).first;
    } else {
        *instant += count * unit->seconds;
    }
    return ABS(*instant) <= 2 * LAST_TIME;
}

/* Returns the start or the end of the hour, day, month or other unit that holds the instant. */
static int64_t round_to(zone_t *zone, const struct time_unit *unit, enum time_role role, int64_t instant)
{
    if (unit->period != PERIOD_NONE) {
        struct period period = period_around(unit->period, zone, instant);
        return role == TIME_UNTIL ? period.until : period.since;
    }
    int64_t start = instant - zone_wall_time(zone, instant) % unit->seconds;
    return role == TIME_UNTIL ? start + unit->seconds : start;
}

/* Reads what follows "now": any number of steps such as -30days, +1h and /d. */
static bool parse_steps(zone_t *zone, const char *text, enum time_role role, int64_t *instant)
{
    /* now-1d/d is yesterday, even where that had 23 hours. */
    bool keeps_clock = strchr(text, '/') != NULL;

    while (*text) {
        char sign = *text++;
        int64_t count = 0;

        if (sign != '/' && !(strchr("+-", sign) && scan_count(&text, &count)))
            return false;
        const struct time_unit *unit = scan_unit(&text);
        if (!unit)
            return false;
        if (sign == '/')
            *instant = round_to(zone, unit, role, CLAMP(*instant, 0, LAST_TIME));
        else if (!shift(zone, unit, sign == '-' ? -count : count, keeps_clock, instant))
            return false;
    }
    return true;
}

/* Reads 30d or -30d as so long ago, and +90d as so far ahead. */
static bool parse_distance(zone_t *zone, const char *text, int64_t *instant)
{
    bool is_ahead = scan_char(&text, '+');
    int64_t count;

    if (!is_ahead)
        scan_char(&text, '-');
    /* Without "now" in front, people mean minutes or months by either m. */
    if (!scan_count(&text, &count) || g_ascii_strcasecmp(text, "m") == 0)
        return false;
    const struct time_unit *unit = scan_unit(&text);
    if (!unit || *text)
        return false;
    return shift(zone, unit, is_ahead ? count : -count, false, instant);
}

/* Reads a time of day with any fraction of a second, as whole seconds after midnight. */
static bool scan_time_of_day(const char **cursor, int64_t *seconds)
{
    const char *start = *cursor;

    if (!scan_clock(cursor, true, seconds)) {
        /* Unix time has no leap second, so second 60 is the start of the next minute. */
        bool is_leap_second = strlen(start) >= strlen("23:59:60") && g_str_has_prefix(start + 5, ":60");
        g_autofree char *minute = g_strndup(start, strlen("23:59"));
        const char *rest = minute;
        if (!is_leap_second || !scan_clock(&rest, true, seconds))
            return false;
        *seconds += MINUTE;
        *cursor = start + strlen("23:59:60");
    }
    bool has_seconds = *cursor - start > (ptrdiff_t)strlen("12:00");
    if (has_seconds && scan_char(cursor, '.')) {
        if (!g_ascii_isdigit(**cursor))
            return false;
        /* Grafana ends a day at 23:59:59.999, and cutting that off would lose the day's last second. */
        if (**cursor >= '5')
            *seconds += 1;
        *cursor += strspn(*cursor, "0123456789");
    }
    return true;
}

static bool parse_date_and_time(zone_t *zone, const char *text, int64_t *instant)
{
    const char *first_day = "";

    if (strlen(text) == strlen("2025"))
        first_day = "-01-01";
    else if (strlen(text) == strlen("2025-03"))
        first_day = "-01";
    /* RFC 3339 allows t and z in small letters. */
    g_autofree char *capitals = g_ascii_strup(text, -1);
    g_autofree char *whole = g_strconcat(capitals, first_day, NULL);
    const char *cursor = whole;
    int64_t midnight, time_of_day = 0, offset;

    if (!scan_date(&cursor, &midnight))
        return false;
    bool has_time = scan_char(&cursor, 'T') || scan_char(&cursor, ' ');
    if (has_time && !scan_time_of_day(&cursor, &time_of_day))
        return false;
    if (!*cursor) {
        *instant = zone_instants(zone, midnight + time_of_day).first;
        return true;
    }
    if (!has_time || !scan_utc_offset(&cursor, &offset) || *cursor)
        return false;
    *instant = midnight + time_of_day - offset;
    return true;
}

/*
 * Reads 9 or 10 digits as seconds, and 13 as milliseconds. Any other number is a year, a date without dashes
 * or a mistake, and taking it for 1970 or the far future would select everything or nothing in silence.
 */
static bool parse_unix_time(const char *text, int64_t *instant)
{
    size_t digits = strlen(text);
    int64_t number;

    if (!parse_count(text, &number) || (digits != 9 && digits != 10 && digits != MILLISECOND_DIGITS))
        return false;
    *instant = digits == MILLISECOND_DIGITS ? (number + 500) / 1000 : number;
    return true;
}

bool parse_fiscal_year(zone_t *zone, const char *text, struct period *period)
{
    const char *digits = g_ascii_strncasecmp(text, "FY", 2) == 0 ? text + 2 + strspn(text + 2, " ") : text;
    int64_t year;

    if (!parse_count(digits, &year) || year <= 1970 || year >= date_from_days(LAST_TIME / DAY).year)
        return false;
    *period = fiscal_year_ending_in(zone, (int)year);
    return true;
}

bool parse_time(zone_t *zone, const char *text, int64_t now, enum time_role role, int64_t *instant,
                GError **error)
{
    int64_t found = now;
    bool is_time = true;
    struct period fiscal_year;

    if (g_str_equal(text, "today"))
        found = period_around(PERIOD_DAY, zone, now).since;
    else if (g_ascii_isalpha(*text) && parse_fiscal_year(zone, text, &fiscal_year))
        found = fiscal_year.since;
    else if (g_str_has_prefix(text, "now"))
        is_time = parse_steps(zone, text + strlen("now"), role, &found);
    else
        is_time = parse_unix_time(text, &found) || parse_date_and_time(zone, text, &found) ||
                  parse_distance(zone, text, &found);
    if (!is_time)
        return fail(error, ERROR_USAGE,
                    "\"%s\" is not a time; write 2025, 2025-03, 2025-03-01, 2025-03-01T12:00, 30d or +90d",
                    text);
    *instant = CLAMP(found, 0, LAST_TIME);
    return true;
}

bool parse_interval(const char *text, enum bare_number bare, int64_t *milliseconds)
{
    const char *end_of_number = text + strspn(text, "0123456789.");
    const char *cursor = end_of_number;
    int64_t unit_seconds = 1, length;

    if (*cursor) {
        const struct time_unit *unit = scan_unit(&cursor);
        /* Months and years differ in length, so they are no interval. */
        if (!unit || unit->months || *cursor)
            return false;
        unit_seconds = unit->seconds;
    } else if (bare == BARE_IS_REFUSED && !g_str_equal(text, "0")) {
        return false;
    }
    if (!scan_scaled(&text, unit_seconds * 1000, &length) || text != end_of_number)
        return false;
    *milliseconds = length;
    return true;
}

bool parse_timespan(const char *text, int64_t *seconds)
{
    int64_t milliseconds;

    if (!parse_interval(text, BARE_IS_REFUSED, &milliseconds))
        return false;
    *seconds = quantity_plus(milliseconds, 500) / 1000;
    return true;
}
