/* Reads the input as FUZZED_FORMAT, imports it, and checks that the store's two ways to sum it agree. */
#include "fuzz.h"

#include "schedulers/log_formats.h"
#include "store/store.h"
#include "support/history.h"

static struct read_options options_for(size_t size)
{
    return (struct read_options){ .zone = oslo(),
                                  .type = size % 7 ? FUZZED_FORMAT : NULL,
                                  .cluster = "fuzz",
                                  .year = 2005,
                                  .columns = size % 5 ? NULL : "JobID,JobName,User,Comment,State,End" };
}

static bool take(const struct run *record, void *batch)
{
    g_assert_cmpint(record->job, >=, 0);
    g_assert_cmpint(run_time(record), >=, UNKNOWN);
    batch_add(batch, record);
    return true;
}

static void note(G_GNUC_UNUSED size_t line, const char *message, G_GNUC_UNUSED bool is_loss, void *batch)
{
    batch_add_note(batch, message);
}

static void read_only(const uint8_t *data, size_t size)
{
    g_autoptr(input_t) input = input_from_memory(data, size, NULL);
    g_autoptr(batch_t) batch = batch_new("fuzz");
    const struct read_options options = options_for(size);

    if (input)
        format_read(input, &options, &(struct sink){ .take = take, .note = note, .data = batch }, NULL);
}

static int64_t sum_of(const table_t *report, size_t column)
{
    int64_t sum = 0;

    for (size_t row = 0; row < table_rows(report); row++) {
        const struct value value = table_row(report, row)[column];
        if (value.kind == VALUE_INTEGER)
            sum += MAX(value.integer, 0);
    }
    return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The store is slow, so most inputs only go through the reader. */
    if (size % 32 > 1) {
        read_only(data, size);
        return 0;
    }
    g_autoptr(store_t) store = store_open_scratch(NULL);

    const struct read_options options = options_for(size);
    table_free(import_text(store, (const char *)data, size, &options, 3));
    g_autoptr(table_t) from_sums = ask(store, NULL, "report", "by=user fields=jobs,core_seconds", NULL);
    g_autoptr(table_t) from_runs = ask(store, NULL, "report", "by=size,state fields=jobs,core_seconds", NULL);
    for (size_t column = 0; from_sums && from_runs && column < 2; column++)
        g_assert_cmpint(sum_of(from_sums, column), ==, sum_of(from_runs, column));
    g_free(ask_csv(store, "jobs", "fields=all"));
    return 0;
}
