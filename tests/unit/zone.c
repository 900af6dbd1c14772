#include "support/support.h"

#include "base/zone.h"

static void test_unknown_names(void)
{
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
    g_test_add_func("/zone/unknown-names", test_unknown_names);
    g_test_add_func("/zone/clock-changes", test_clock_changes);
    g_test_add_func("/zone/every-date", test_every_date_agrees_with_libc);
    return g_test_run();
}
