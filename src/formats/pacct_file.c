/* A file of the kernel's process accounting. */
#include "formats/pacct.h"
#include "formats/reading.h"

#define RECORDS_PER_LIST 16384

static void say_skipped(reading_t *reading, const char *bytes, size_t count, size_t before)
{
    g_autoptr(proc_list_t) trial = proc_list_new();

    for (size_t i = 0; i < count; i++) {
        reading->line = before + i + 1;
        if (pacct_decode(bytes + i * PACCT_RECORD, 1, trial) > 0)
            reading_skip(reading, "the 64 bytes from byte %zu on are no process record",
                         (before + i) * PACCT_RECORD);
    }
}

static bool read_pacct(reading_t *reading, GError **error)
{
    const struct sink *sink = reading->sink;
    g_autoptr(proc_list_t) list = proc_list_new();
    size_t done = 0, rest = 0, count;
    const char *bytes;

    if (!sink->take_procs)
        return fail(error, ERROR_INPUT, "it holds processes, not jobs");
    for (; (count = input_records(reading->input, PACCT_RECORD, &bytes, &rest)); done += count) {
        if (done == 0 && !pacct_recognises(bytes, PACCT_RECORD))
            return fail(error, ERROR_INPUT, "it is not a pacct file of version 2 or 3");
        if (pacct_decode(bytes, count, list) > 0)
            say_skipped(reading, bytes, count, done);
        if (list->procs->len < RECORDS_PER_LIST)
            continue;
        if (!sink->take_procs(g_steal_pointer(&list), sink->data))
            return true;
        list = proc_list_new();
    }
    if (done == 0)
        return fail(error, ERROR_INPUT, "it is cut short: it has %zu bytes, and a process record takes 64",
                    rest);
    if (list->procs->len > 0)
        sink->take_procs(g_steal_pointer(&list), sink->data);
    reading->line = done + 1;
    if (rest > 0 && input_check(reading->input, NULL))
        reading_warn(reading, "the last record is not whole, so the file is cut short or still growing; it "
                              "is left for a later import");
    return true;
}

const struct format pacct_format = { "pacct", NULL, read_pacct };
