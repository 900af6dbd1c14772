/* Percentiles, patterns and earlier windows, and what a project's plain member may learn through them. */
#include "base/text.h"
#include "base/time_text.h"
#include "model/distribution.h"
#include "store/store.h"
#include "support/history.h"
#include "support/support.h"

#include <math.h>
#include <stdlib.h>

static int compare_numbers(const void *a, const void *b)
{
    return compare_integers(*(const int64_t *)a, *(const int64_t *)b);
}

static void test_percentiles_are_close_and_take_little_room(void)
{
    enum { COUNT = 100000 };
    g_autofree int64_t *numbers = g_new(int64_t, COUNT);
    struct distribution halves[2] = { 0 };

    for (size_t i = 0; i < COUNT; i++) {
        numbers[i] = g_test_rand_int_range(0, 1 << g_test_rand_int_range(0, 31));
        struct bucket bucket = bucket_of(numbers[i]);
        g_assert_true(distribution_merge(&halves[i % 2], &(struct distribution){ &bucket, 1 }));
    }
    g_assert_true(distribution_merge(&halves[0], &halves[1]));
    g_assert_cmpuint(halves[0].length, <=, 25 * 64);
    qsort(numbers, COUNT, sizeof *numbers, compare_numbers);
    for (int percent = 1; percent <= 100; percent++) {
        const int rank = COUNT / 100 * percent;
        const double exact = (double)numbers[rank - 1];
        g_assert_cmpfloat(fabs(distribution_percentile(&halves[0], percent) - exact), <=, exact / 64);
    }
    distribution_clear(&halves[0]);
    distribution_clear(&halves[1]);
}

static void test_patterns(void)
{
    static const char *const fitting[][2] = { { "", "*" },        { "aXbXc", "a*c" },   { "aab", "*ab" },
                                              { "é", "?" },       { "a[1]", "a[1]" },   { "a*?", "a\\*\\?" },
                                              { "a\\b", "a\\b" }, { "a\\b", "a\\\\*" }, { "a\xc3", "a?" } };
    static const char *const others[][2] = { { "", "?" },      { "ab", "a" },    { "a", "ab" }, { "é", "??" },
                                             { "a1", "a[1]" }, { "ab", "a\\*" }, { "A", "a" } };

    for (size_t i = 0; i < G_N_ELEMENTS(fitting); i++)
        g_assert_true(text_matches_pattern(fitting[i][0], fitting[i][1]));
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        g_assert_false(text_matches_pattern(others[i][0], others[i][1]));
}

static void test_windows_before(void)
{
    static const char *const cases[][3] = {
        { "2024-03", "2024-04", "2024-02" },
        { "2025", "2026", "2024" },
        { "2025-04", "2025-07", "2025-01" },
        { "2025-03-15", "2025-04-15", "2025-02-15" },
        { "2025-03-31", "2025-04-07", "2025-03-24" },
        { "2025-03-03T10:00", "2025-03-03T12:00", "2025-03-03T08:00" },
    };
    const char *name = "Europe/Oslo";
    g_autoptr(zone_t) zone = zone_open(name, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpint(
            start_of_window_before(zone, instant_of(name, cases[i][0]), instant_of(name, cases[i][1])), ==,
            instant_of(name, cases[i][2]));
}

static void test_fiscal_times(void)
{
    g_autoptr(zone_t) zone = zone_open("UTC", NULL);
    const int64_t now = instant_of("UTC", "2026-02-10");
    int64_t instant;

    fiscal_year_set_first_month(10);
    g_assert_true(parse_time(zone, "now/fy", now, TIME_SINCE, &instant, NULL));
    g_assert_cmpint(instant, ==, instant_of("UTC", "2025-10"));
    g_assert_true(parse_time(zone, "now-1y/fy", now, TIME_UNTIL, &instant, NULL));
    g_assert_cmpint(instant, ==, instant_of("UTC", "FY2026"));
    g_assert_cmpint(instant, ==, instant_of("UTC", "2025-10"));
    fiscal_year_set_first_month(1);
}

static int64_t jobs_for_ann(store_t *store, const char *question, const char *field)
{
    g_autofree char *words = g_strconcat("project=p tz=UTC ", question, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(table_t) table = ask(store, "ann", "report", words, &error);
    int64_t jobs = 0;

    g_assert_no_error(error);
    for (size_t row = 0; row < table_rows(table); row++)
        jobs += table_cell(table, row, field).integer;
    return jobs;
}

static void test_a_member_gets_only_totals_of_whole_days(void)
{
    static const char log[] =
        "JobID|User|Account|JobName|State|Submit|Eligible|Start|End|AllocTRES|NodeList\n"
        "1|ann|p|a|COMPLETED|2025-03-05T11:00:00|2025-03-05T11:00:00|2025-03-05T12:00:00|2025-03-05T12:10:00|"
        "cpu=1,gres/gpu=1|n1\n"
        "2|bob|p|a|COMPLETED|2025-03-05T11:00:00|2025-03-05T11:00:00|2025-03-05T12:00:00|2025-03-05T12:10:00|"
        "cpu=1,gres/gpu=1|n1\n"
        "3|bob|p|a|COMPLETED|2025-03-04T11:00:00|2025-03-04T11:00:00|2025-03-04T12:00:00|2025-03-04T12:10:00|"
        "cpu=1,gres/gpu=1|n1\n";
    static const char *const too_fine[] = { "by=node",
                                            "by=reservation",
                                            "by=gpus",
                                            "by=length",
                                            "by=workflow",
                                            "node=n1",
                                            "reservation=(none)",
                                            "gpus=1",
                                            "length=0-1d",
                                            "workflow=a",
                                            "name=*",
                                            "fields=jobs,queued_p99_hours",
                                            "sort=queued_p50_hours",
                                            "since=2025 compare=year fields=jobs,queued_p90_hours_before" };
    g_autoptr(store_t) store = store_open_scratch(NULL);
    g_autoptr(zone_t) zone = zone_open("UTC", NULL);

    g_free(ask_csv(store, "project-add", "project=p member=ann,bob"));
    table_free(import_text(store, log, strlen(log), &(struct read_options){ .zone = zone }, 10));
    for (size_t i = 0; i < G_N_ELEMENTS(too_fine); i++)
        g_assert_cmpint(jobs_for_ann(store, too_fine[i], "jobs"), ==, 1);
    g_assert_cmpint(jobs_for_ann(store, "by=fiscal_year fiscal-year=2025 fields=jobs,queued_hours", "jobs"),
                    ==, 3);
    /* The minute before this one has no job, but the day before has. */
    g_assert_cmpint(
        jobs_for_ann(store, "since=2025-03-05T12:30 until=2025-03-05T12:31 compare=previous", "jobs_before"),
        ==, 1);
}

int main(int argc, char **argv)
{
    g_setenv("TZ", "UTC", TRUE);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/questions/percentiles", test_percentiles_are_close_and_take_little_room);
    g_test_add_func("/questions/patterns", test_patterns);
    g_test_add_func("/questions/windows", test_windows_before);
    g_test_add_func("/questions/fiscal", test_fiscal_times);
    g_test_add_func("/questions/member", test_a_member_gets_only_totals_of_whole_days);
    return g_test_run();
}
