/* Reads the input as FUZZED_FORMAT, imports it, and checks that the store's two ways to sum it agree. */
#include "support/history.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void import(store_t *store, const uint8_t *data, size_t size, const char *type)
{
    g_autoptr(zone_t) zone = zone_open("Europe/Oslo", NULL);
    const struct read_options options = { zone, type, "fuzz", .year = 2005,
                                          .columns =
                                              size % 8 ? NULL : "JobID,JobName,User,Comment,State,End" };

    table_free(import_text(store, (const char *)data, size, &options, 3));
}

static int64_t sum_of(const table_t *report, size_t column)
{
    int64_t sum = 0;

    for (size_t row = 0; row < table_rows(report); row++)
        sum += MAX(
            table_row(report, row)[column].kind == VALUE_INTEGER ? table_row(report, row)[column].integer : 0,
            0);
    return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(store_t) store = store_open_scratch(NULL);

    import(store, data, size, size % 16 == 1 ? NULL : FUZZED_FORMAT);
    g_autoptr(table_t) from_sums = ask(store, NULL, "report", "by=user fields=jobs,core_seconds", NULL);
    g_autoptr(table_t) from_runs = ask(store, NULL, "report", "by=size,state fields=jobs,core_seconds", NULL);
    for (size_t column = 0; from_sums && from_runs && column < 2; column++)
        g_assert_cmpint(sum_of(from_sums, column), ==, sum_of(from_runs, column));
    g_free(ask_csv(store, "jobs", "fields=all"));
    return 0;
}
