/* Reads a whole file of the kernel's process accounting. A large one is summed on several threads. */
#include "logs/pacct.h"

#include <sys/stat.h>
#include <unistd.h>

#define RECORDS_PER_LIST ((size_t)16384)
#define RECORDS_PER_READ ((size_t)2048) /* which stay in the processor's cache */
#define RECORDS_PER_SLICE (32 * RECORDS_PER_LIST)
#define MAX_THREADS 4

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

/* A part of a plain file, summed on a thread of its own. */
struct slice {
    int file;
    const struct pacct_needs *needs;
    size_t first, count, faults;
    proc_list_t *list;
    GThread *thread;
};

static void *sum_slice(void *data)
{
    struct slice *slice = data;
    g_autoptr(GArray) open_sums = pacct_open_sums_new();
    g_autofree char *bytes = g_malloc(RECORDS_PER_READ * PACCT_RECORD);

    for (size_t done = 0; done < slice->count; done += RECORDS_PER_READ) {
        size_t count = MIN(slice->count - done, RECORDS_PER_READ);
        off_t offset = (off_t)((slice->first + done) * PACCT_RECORD);
        ssize_t length = pread(slice->file, bytes, count * PACCT_RECORD, offset);
        if (length == (ssize_t)(count * PACCT_RECORD))
            slice->faults += pacct_sum(bytes, count, slice->needs, open_sums, slice->list);
        else
            slice->faults += count;
    }
    return NULL;
}

static void sum_side_by_side(reading_t *reading, int file, size_t records)
{
    struct slice slices[MAX_THREADS];
    size_t threads = MIN(g_get_num_processors(), MAX_THREADS);

    for (size_t next = 0; next < records && !reading->is_stopped;) {
        size_t used = 0;
        for (; used < threads && next < records; used++) {
            slices[used] = (struct slice){
                .file = file,
                .needs = reading->options->pacct_needs,
                .first = next,
                .count = MIN(records - next, RECORDS_PER_SLICE),
                .list = proc_list_new(),
            };
            next += slices[used].count;
            slices[used].thread = g_thread_new("pacct", sum_slice, &slices[used]);
        }
        for (struct slice *slice = slices; slice < slices + used; slice++) {
            g_thread_join(slice->thread);
            if (slice->faults > 0)
                reading_skip(reading, "some of the records from number %zu on are damaged", slice->first + 1);
            if (!reading->sink->take_procs(slice->list, reading->sink->data))
                reading->is_stopped = true;
        }
    }
}

static void say_rest(reading_t *reading, size_t records, size_t rest)
{
    reading->line = records + 1;
    if (rest > 0 && input_check(reading->input, NULL))
        reading_warn(reading,
                     "the last record is not whole, so the file is cut short or still growing; it is "
                     "left for a later import");
}

static bool read_in_order(reading_t *reading, GError **error)
{
    const struct sink *sink = reading->sink;
    g_autoptr(proc_list_t) list = proc_list_new();
    g_autoptr(GArray) open_sums = pacct_open_sums_new();
    const struct pacct_needs *needs = reading->options->pacct_needs;
    size_t done = 0, listed = 0, rest = 0, count;
    const char *bytes;

    for (; (count = input_records(reading->input, PACCT_RECORD, &bytes, &rest)); done += count) {
        if (done == 0 && !pacct_recognises(bytes, count * PACCT_RECORD))
            return fail(error, ERROR_INPUT, "it is not a pacct file of version 2 or 3");
        size_t faults =
            needs ? pacct_sum(bytes, count, needs, open_sums, list) : pacct_decode(bytes, count, list);
        if (faults > 0)
            say_skipped(reading, bytes, count, done);
        if (list->procs->len < RECORDS_PER_LIST * (needs ? 8 : 1) && done - listed < RECORDS_PER_SLICE)
            continue;
        if (!sink->take_procs(g_steal_pointer(&list), sink->data))
            return true;
        list = proc_list_new();
        listed = done;
        g_array_set_size(open_sums, 0);
    }
    if (done == 0)
        return fail(error, ERROR_INPUT, "it is cut short: it has %zu bytes, and a process record takes 64",
                    rest);
    if (list->procs->len > 0)
        sink->take_procs(g_steal_pointer(&list), sink->data);
    say_rest(reading, done, rest);
    return true;
}

static bool read_pacct(reading_t *reading, GError **error)
{
    int file = reading->options->pacct_needs ? input_plain_file(reading->input) : -1;
    struct stat status;

    if (!reading->sink->take_procs)
        return fail(error, ERROR_INPUT, "it holds processes, not jobs");
    if (file < 0 || fstat(file, &status) != 0 || (size_t)status.st_size < RECORDS_PER_LIST * PACCT_RECORD)
        return read_in_order(reading, error);
    sum_side_by_side(reading, file, (size_t)status.st_size / PACCT_RECORD);
    say_rest(reading, (size_t)status.st_size / PACCT_RECORD, (size_t)status.st_size % PACCT_RECORD);
    return true;
}

const struct format pacct_format = { .name = "pacct", .read = read_pacct };
