#include "support/support.h"

static void test_typed_times(void)
{
    g_assert_cmpint(instant_of("UTC", "2025"), ==, 1735689600);
    g_assert_cmpint(instant_of("UTC", "2024-03"), ==, 1709251200);
    g_assert_cmpint(instant_of("Europe/Oslo", "2025-07-01"), ==, 1751320800);
    g_assert_cmpint(instant_of("Asia/Kolkata", "2025-07-01 05:30"), ==, 1751328000);
    g_assert_cmpint(instant_of("Asia/Tokyo", "2025-07-01T02:00:07+02:00"), ==, 1751328007);
    g_assert_cmpint(instant_of("UTC", "30d"), ==, -30 * DAY);
    g_assert_cmpint(instant_of("UTC", "+90d"), ==, 90 * DAY);
    g_assert_cmpint(instant_of("UTC", "now-2hours"), ==, -2 * HOUR);
}

static void test_wrong_times(void)
{
    const char *const wrong[] = { "", "2025-02-29", "01/02/2025", "2025-13", "3m", "2025-01-01T24:00", "30" };
    g_autoptr(zone_t) zone = zone_open("UTC", NULL);
    int64_t instant;

    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        g_assert_false(zone_parse_time(zone, wrong[i], 0, &instant, NULL));
    g_assert_null(zone_open("Europe/Nowhere", NULL));
    g_assert_null(zone_open("Europe", NULL));
}

static void test_clock_changes(void)
{
    g_autoptr(zone_t) zone = zone_open("America/New_York", NULL);
    struct instants repeated = zone_instants(zone, instant_of("UTC", "2025-11-02T01:30"));
    struct instants skipped = zone_instants(zone, instant_of("UTC", "2025-03-09T02:30"));

    g_assert_cmpint(repeated.first, ==, instant_of("UTC", "2025-11-02T05:30"));
    g_assert_cmpint(repeated.last, ==, repeated.first + HOUR);
    g_assert_false(repeated.skipped);
    g_assert_true(skipped.skipped);
    g_assert_cmpint(skipped.first, ==, instant_of("UTC", "2025-03-09T07:30"));
}

static void test_every_date_agrees_with_libc(void)
{
    for (int64_t day = 0; day < LAST_TIME / DAY; day++)
        g_assert_cmpint(date_to_days(date_from_days(day)), ==, day);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/zone/typed-times", test_typed_times);
    g_test_add_func("/zone/wrong-times", test_wrong_times);
    g_test_add_func("/zone/clock-changes", test_clock_changes);
    g_test_add_func("/zone/every-date", test_every_date_agrees_with_libc);
    return g_test_run();
}
