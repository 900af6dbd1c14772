#include "base/time_text.h"

/* Monday 2025-03-31T12:34:56 in Oslo, the day after the clocks went forward. */
#define NOW 1743417296

static int64_t read_time(const char *zone_name, const char *text, enum time_role role)
{
    g_autoptr(zone_t) zone = zone_open(zone_name, NULL);
    int64_t instant;

    return parse_time(zone, text, NOW, role, &instant, NULL) ? instant : UNKNOWN;
}

static int64_t in_oslo(const char *text)
{
    return read_time("Europe/Oslo", text, TIME_SINCE);
}

static void test_dates(void)
{
    g_assert_cmpint(read_time("UTC", "2025", TIME_SINCE), ==, 1735689600);
    g_assert_cmpint(read_time("UTC", "2025", TIME_UNTIL), ==, 1735689600);
    g_assert_cmpint(read_time("UTC", "2024-03", TIME_SINCE), ==, 1709251200);
    g_assert_cmpint(in_oslo("2025-07-01"), ==, 1751320800);
    g_assert_cmpint(read_time("Asia/Kolkata", "2025-07-01 05:30", TIME_SINCE), ==, 1751328000);
    g_assert_cmpint(in_oslo("2025-03-31T12:34:56"), ==, NOW);
}

static void test_rfc_3339(void)
{
    g_assert_cmpint(read_time("Asia/Tokyo", "2025-07-01T02:00:07+02:00", TIME_SINCE), ==, 1751328007);
    g_assert_cmpint(in_oslo("2025-01-01t00:00:00z"), ==, 1735689600);
    g_assert_cmpint(in_oslo("2025-01-01 00:00:00-00:00"), ==, 1735689600);
    g_assert_cmpint(in_oslo("2025-01-01T00:00:00.254Z"), ==, 1735689600);
    g_assert_cmpint(in_oslo("2024-12-31T23:59:59.999999999Z"), ==, 1735689600);
    g_assert_cmpint(in_oslo("2016-12-31T23:59:60Z"), ==, 1483228800);
    g_assert_cmpint(in_oslo("2016-12-31T15:59:60-08:00"), ==, 1483228800);
}

static void test_unix_times(void)
{
    g_assert_cmpint(in_oslo("1735689600"), ==, 1735689600);
    g_assert_cmpint(in_oslo("946684800"), ==, 946684800);
    g_assert_cmpint(in_oslo("1735689600254"), ==, 1735689600);
    g_assert_cmpint(in_oslo("1735689599999"), ==, 1735689600);
}

static void test_times_from_now(void)
{
    g_assert_cmpint(in_oslo("now"), ==, NOW);
    g_assert_cmpint(in_oslo("today"), ==, in_oslo("2025-03-31"));
    g_assert_cmpint(in_oslo("30d"), ==, NOW - 30 * DAY);
    g_assert_cmpint(in_oslo("+90d"), ==, NOW + 90 * DAY);
    g_assert_cmpint(in_oslo("now-2hours"), ==, NOW - 2 * HOUR);
    g_assert_cmpint(in_oslo("now-5m"), ==, NOW - 5 * MINUTE);
    g_assert_cmpint(in_oslo("now-1M"), ==, in_oslo("2025-02-28T12:34:56"));
    g_assert_cmpint(in_oslo("now-1y"), ==, in_oslo("2024-03-31T12:34:56"));
    g_assert_cmpint(in_oslo("3000w"), ==, 0);
}

static void test_whole_periods(void)
{
    static const char *const cases[][3] = {
        { "now/h", "2025-03-31T12:00", "2025-03-31T13:00" },
        { "now/d", "2025-03-31", "2025-04-01" },
        { "now-1d/d", "2025-03-30", "2025-03-31" },
        { "now-1w/w", "2025-03-24", "2025-03-31" },
        { "now-1M/M", "2025-02", "2025-03" },
        { "now-1Q/Q", "2024-10", "2025" },
        { "now/y", "2025", "2026" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_cmpint(read_time("Europe/Oslo", cases[i][0], TIME_SINCE), ==, in_oslo(cases[i][1]));
        g_assert_cmpint(read_time("Europe/Oslo", cases[i][0], TIME_UNTIL), ==, in_oslo(cases[i][2]));
    }
}

/* Soon after the midnight that ends a day of 23 hours, 24 hours ago is the day before yesterday. */
static void test_yesterday_after_a_short_day(void)
{
    g_autoptr(zone_t) zone = zone_open("Europe/Oslo", NULL);
    int64_t instant;

    g_assert_true(parse_time(zone, "now-1d/d", in_oslo("2025-03-31T00:30"), TIME_SINCE, &instant, NULL));
    g_assert_cmpint(instant, ==, in_oslo("2025-03-30"));
}

static void test_wrong_times(void)
{
    g_auto(GStrv) wrong =
        g_strsplit("|2025-02-29|01/02/2025|2025-13|3m|3M|2025-01-01T24:00|30|20250301|202503|"
                   "202503011200|2025-01-01T12:00.5|2025-01-01T12:00:00.Z|now-|now/|now-1|"
                   "now/fx|nowhere|now-99999999999999y|01032025|250301|20251301|31536000|"
                   "1735689600000000",
                   "|", -1);

    for (char **text = wrong; *text; text++)
        g_assert_cmpint(in_oslo(*text), ==, UNKNOWN);
}

static int64_t interval_of(const char *text, enum bare_number bare)
{
    int64_t milliseconds = UNKNOWN;

    parse_interval(text, bare, &milliseconds);
    return milliseconds;
}

static void test_intervals(void)
{
    g_assert_cmpint(interval_of("1d", BARE_IS_REFUSED), ==, 86400000);
    g_assert_cmpint(interval_of("1.5h", BARE_IS_REFUSED), ==, 5400000);
    g_assert_cmpint(interval_of("5m", BARE_IS_REFUSED), ==, 300000);
    g_assert_cmpint(interval_of("0", BARE_IS_REFUSED), ==, 0);
    g_assert_cmpint(interval_of("0.25", BARE_IS_SECONDS), ==, 250);
    g_assert_cmpint(interval_of("7", BARE_IS_REFUSED), ==, UNKNOWN);
    g_assert_cmpint(interval_of("1M", BARE_IS_SECONDS), ==, UNKNOWN);
    g_assert_cmpint(interval_of("5ms", BARE_IS_SECONDS), ==, UNKNOWN);
    g_assert_cmpint(interval_of("1.2.3s", BARE_IS_SECONDS), ==, UNKNOWN);
    g_assert_cmpint(interval_of("", BARE_IS_SECONDS), ==, UNKNOWN);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/time/dates", test_dates);
    g_test_add_func("/time/rfc-3339", test_rfc_3339);
    g_test_add_func("/time/unix", test_unix_times);
    g_test_add_func("/time/from-now", test_times_from_now);
    g_test_add_func("/time/whole-periods", test_whole_periods);
    g_test_add_func("/time/yesterday", test_yesterday_after_a_short_day);
    g_test_add_func("/time/wrong", test_wrong_times);
    g_test_add_func("/time/intervals", test_intervals);
    return g_test_run();
}
