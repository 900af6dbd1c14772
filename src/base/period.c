#include "base/period.h"

#include "base/quantity.h"

#include <string.h>

const char *const period_names[] = { "day", "week", "month", "quarter", "year", "fiscal_year", NULL };

static int first_fiscal_month = 1;

void fiscal_year_set_first_month(int month)
{
    first_fiscal_month = month;
}

bool parse_month_of_year(const char *text, int64_t *month)
{
    static const char *const names[] = {
        "January", "February", "March",     "April",   "May",      "June",
        "July",    "August",   "September", "October", "November", "December"
    };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (strlen(text) >= 3 && g_ascii_strncasecmp(text, names[i], strlen(text)) == 0) {
            *month = (int64_t)i + 1;
            return true;
        }
    }
    return parse_count(text, month) && *month >= 1 && *month <= 12;
}

static int months_in(enum period_unit unit)
{
    if (unit == PERIOD_YEAR)
        return 12;
    return unit == PERIOD_QUARTER ? 3 : 1;
}

/* Returns the first day of the period that is `ahead` periods after the one holding `day`. */
static int64_t first_day(enum period_unit unit, int64_t day, int ahead)
{
    /* Day 0 was a Thursday, and weeks begin on Monday. */
    if (unit == PERIOD_WEEK)
        return (floor_divide(day + 3, 7) + ahead) * 7 - 3;
    if (unit == PERIOD_DAY)
        return day + ahead;
    struct date date = date_from_days(day);
    if (unit == PERIOD_FISCAL_YEAR) {
        const int year = date.month < first_fiscal_month ? date.year - 1 : date.year;
        return date_to_days((struct date){ year + ahead, first_fiscal_month, 1 });
    }
    int month = ((date.month - 1) / months_in(unit) + ahead) * months_in(unit);
    return date_to_days((struct date){ date.year + month / 12, month % 12 + 1, 1 });
}

static void set_label(struct period *period, enum period_unit unit, int64_t day)
{
    /* An ISO week belongs to the year that has its Thursday. */
    struct date date = date_from_days(unit == PERIOD_WEEK ? day + 3 : day);
    int week = (int)((day + 3 - date_to_days((struct date){ date.year, 1, 1 })) / 7 + 1);

    if (unit == PERIOD_DAY)
        g_snprintf(period->label, sizeof period->label, "%d-%02d-%02d", date.year, date.month, date.day);
    else if (unit == PERIOD_WEEK)
        g_snprintf(period->label, sizeof period->label, "%d-W%02d", date.year, week);
    else if (unit == PERIOD_MONTH)
        g_snprintf(period->label, sizeof period->label, "%d-%02d", date.year, date.month);
    else if (unit == PERIOD_QUARTER)
        g_snprintf(period->label, sizeof period->label, "%d-Q%d", date.year, (date.month + 2) / 3);
    else if (unit == PERIOD_FISCAL_YEAR)
        g_snprintf(period->label, sizeof period->label, "FY%d", date.month == 1 ? date.year : date.year + 1);
    else
        g_snprintf(period->label, sizeof period->label, "%d", date.year);
}

struct period period_around(enum period_unit unit, zone_t *zone, int64_t instant)
{
    int64_t day = first_day(unit, zone_day(zone, instant), 0);
    struct period period = {
        .since = zone_instants(zone, day * DAY).first,
        .until = zone_instants(zone, first_day(unit, day, 1) * DAY).first,
    };

    set_label(&period, unit, day);
    return period;
}

struct period fiscal_year_ending_in(zone_t *zone, int year)
{
    /* Whichever month it begins in, it has the middle of that year's January. */
    return period_around(PERIOD_FISCAL_YEAR, zone, date_to_days((struct date){ year, 1, 15 }) * DAY);
}

static int64_t start_of_month(int month)
{
    return date_to_days((struct date){ month / 12, month % 12 + 1, 1 }) * DAY;
}

int64_t months_later(zone_t *zone, int64_t instant, int months)
{
    const struct date date = date_from_days(zone_day(zone, instant));
    const int month = date.year * 12 + date.month - 1;
    const int64_t into_month = zone_wall_time(zone, instant) - start_of_month(month);

    return zone_instants(zone,
                         MIN(start_of_month(month + months) + into_month, start_of_month(month + months + 1)))
        .first;
}

/* A day may begin at 01:00, where the clocks skip its midnight. */
static bool begins_day(zone_t *zone, int64_t instant)
{
    return zone_instants(zone, zone_day(zone, instant) * DAY).first == instant;
}

int64_t start_of_window_before(zone_t *zone, int64_t since, int64_t until)
{
    if (!begins_day(zone, since) || !begins_day(zone, until))
        return since - (until - since);
    const int64_t day = zone_day(zone, since), end_day = zone_day(zone, until);
    const struct date first = date_from_days(day), end = date_from_days(end_day);
    if (first.day != end.day)
        return zone_instants(zone, (day - (end_day - day)) * DAY).first;
    const int months = (end.year - first.year) * 12 + end.month - first.month;
    return period_around(PERIOD_DAY, zone, months_later(zone, since, -months)).since;
}

GArray *periods_between(enum period_unit unit, zone_t *zone, int64_t since, int64_t until)
{
    GArray *periods = g_array_new(FALSE, FALSE, sizeof(struct period));

    if (unit == PERIOD_NONE) {
        struct period whole = { .since = since, .until = until };
        if (since < until)
            g_array_append_val(periods, whole);
        return periods;
    }
    int64_t day = first_day(unit, zone_day(zone, since), 0);
    while (since < until) {
        int64_t next_day = first_day(unit, day, 1), next = zone_instants(zone, next_day * DAY).first;
        struct period period = { .since = since, .until = MIN(next, until) };
        set_label(&period, unit, day);
        /* A zone that moves across the date line skips a day. */
        if (next > since)
            g_array_append_val(periods, period);
        since = MAX(next, since);
        day = next_day;
    }
    return periods;
}

size_t periods_find(const GArray *periods, int64_t instant)
{
    size_t low = 0, high = periods->len;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (g_array_index(periods, struct period, middle).until > instant)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

enum period_unit period_unit_named(const char *name)
{
    enum period_unit unit = 0;

    while (unit < PERIOD_NONE && g_ascii_strcasecmp(period_names[unit], name) != 0)
        unit++;
    return unit;
}
