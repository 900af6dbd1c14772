#include "codec/job_series_pack.h"

#include "base/calendar.h"
#include "model/scheduler_kind.h"

#include <string.h>

/* Only an open series can have idle marks, so archives have just the first format. */
enum { PLAIN_SERIES = 1, SERIES_WITH_IDLE_MARKS };

#define LONGEST_TEXT 255
#define LAST_MS (LAST_TIME * 1000)

static void pack_quantities(GString *out, const int64_t *quantities, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pack_quantity(out, quantities[i]);
}

void pack_job_series(GString *out, const job_series_t *series)
{
    const bool has_marks = idle_marks_are_set(&series->idle);
    int64_t until_ms = 0;

    pack_number(out, has_marks ? SERIES_WITH_IDLE_MARKS : PLAIN_SERIES);
    for (size_t i = 0; i < SERIES_TEXTS; i++) {
        /* A longer text would make the whole series unreadable. */
        g_autofree char *text = g_strndup(series->texts[i], LONGEST_TEXT);
        pack_text(out, text);
    }
    pack_quantities(out, series->numbers, SERIES_NUMBERS);
    if (has_marks) {
        pack_quantities(out, series->idle.since_ms, IDLE_PARTS);
        pack_quantity(out, series->idle.gpus);
    }
    pack_number(out, series->gpus->len);
    for (size_t i = 0; i < series->gpus->len; i++) {
        pack_text(out, series_gpu(series, i)->uuid);
        pack_text(out, series_gpu(series, i)->name);
        pack_quantities(out, series_gpu(series, i)->numbers, SERIES_GPU_NUMBERS);
    }
    pack_number(out, series->buckets->len);
    for (size_t i = 0; i < series->buckets->len; i++) {
        const struct bucket *bucket = series_bucket(series, i);
        int64_t gap_ms = bucket->until_ms - bucket->span_ms - until_ms;
        pack_number(out, (uint64_t)gap_ms);
        pack_number(out, (uint64_t)bucket->span_ms);
        pack_quantities(out, bucket->values, METRICS);
        until_ms = bucket->until_ms;
    }
}

static void read_quantities(struct byte_reader *reader, int64_t *quantities, size_t count, int64_t largest)
{
    for (size_t i = 0; i < count; i++)
        quantities[i] = bytes_read_quantity(reader, largest);
}

static int64_t read_number_up_to(struct byte_reader *reader, int64_t largest)
{
    uint64_t number = bytes_read_number(reader);

    bytes_require(reader, number <= (uint64_t)largest);
    return reader->is_damaged ? 0 : (int64_t)number;
}

static void read_gpu_text(struct byte_reader *reader, char *text)
{
    size_t length = g_strlcpy(text, bytes_read_text(reader), GPU_TEXT_BYTES);

    bytes_require(reader, length < GPU_TEXT_BYTES);
}

static void read_gpus(struct byte_reader *reader, job_series_t *series)
{
    g_array_set_size(series->gpus, (guint)read_number_up_to(reader, MAX_SERIES_GPUS));
    for (size_t i = 0; i < series->gpus->len; i++) {
        struct series_gpu *gpu = series_gpu(series, i);
        read_gpu_text(reader, gpu->uuid);
        read_gpu_text(reader, gpu->name);
        read_quantities(reader, gpu->numbers, SERIES_GPU_NUMBERS, LARGEST_READING);
    }
}

static void read_buckets(struct byte_reader *reader, job_series_t *series)
{
    int64_t until_ms = 0;

    g_array_set_size(series->buckets, (guint)read_number_up_to(reader, MAX_BUCKETS));
    for (size_t i = 0; i < series->buckets->len; i++) {
        struct bucket *bucket = series_bucket(series, i);
        int64_t gap_ms = read_number_up_to(reader, LAST_MS);
        bucket->span_ms = read_number_up_to(reader, LAST_MS);
        until_ms += gap_ms + bucket->span_ms;
        bucket->until_ms = until_ms;
        bytes_require(reader, bucket->span_ms > 0 && until_ms <= LAST_MS);
        read_quantities(reader, bucket->values, METRICS, LARGEST_READING);
    }
}

static bool has_possible_id(const job_series_t *series)
{
    return series->cluster && series->host && series->source && scheduler_kind_has_nodes(series->scheduler) &&
           is_known(series->job) && is_known(series->uid) && series->earlier_series_count <= INT32_MAX;
}

static bool has_possible_times(const job_series_t *series)
{
    if (!is_known(series->first_ms) || series->first_ms > series->last_ms)
        return false;
    if (series->last_ms > LAST_MS || series->watched_since_ms > LAST_MS)
        return false;
    if (series->interval_ms <= 0 || series->interval_ms > DAY * 1000)
        return false;
    return is_known(series->resolution_ms) && series->resolution_ms <= 2 * LAST_MS;
}

static bool has_possible_figures(const job_series_t *series)
{
    const int64_t readings[] = { series->cpu_counter_ms, series->cpus, series->charged_peak_bytes,
                                 series->cache_bytes, series->mem_limit_bytes };

    for (size_t i = 0; i < G_N_ELEMENTS(readings); i++)
        if (readings[i] > LARGEST_READING)
            return false;
    for (enum metric metric = 0; metric < METRICS; metric++)
        if (MAX(series->latest[metric], series->peaks[metric]) > LARGEST_READING ||
            !is_known(series->amounts[metric]) || !is_known(series->timed_ms[metric]))
            return false;
    return is_known(series->max_gpus) && series->max_gpus <= MAX_SERIES_GPUS;
}

job_series_t *bytes_read_job_series(struct byte_reader *reader)
{
    g_autoptr(job_series_t) series = job_series_new(NULL);
    uint64_t format = bytes_read_number(reader);

    bytes_require(reader, format == PLAIN_SERIES || format == SERIES_WITH_IDLE_MARKS);
    for (size_t i = 0; i < SERIES_TEXTS; i++) {
        const char *text = bytes_read_text(reader);
        bytes_require(reader, strlen(text) <= LONGEST_TEXT);
        series->texts[i] = *text ? g_strdup(text) : NULL;
    }
    read_quantities(reader, series->numbers, SERIES_NUMBERS, INT64_MAX);
    if (format == SERIES_WITH_IDLE_MARKS) {
        read_quantities(reader, series->idle.since_ms, IDLE_PARTS, LAST_MS);
        series->idle.gpus = bytes_read_quantity(reader, MAX_SERIES_GPUS);
        bytes_require(reader, idle_marks_are_set(&series->idle));
    }
    read_gpus(reader, series);
    read_buckets(reader, series);
    bytes_require(reader,
                  has_possible_id(series) && has_possible_times(series) && has_possible_figures(series));
    return reader->is_damaged ? NULL : g_steal_pointer(&series);
}

bool unpack_series_list(struct bytes bytes, GPtrArray *series_list)
{
    struct byte_reader reader = { .rest = bytes };

    while (reader.rest.length > 0) {
        job_series_t *series = bytes_read_job_series(&reader);
        if (series)
            g_ptr_array_add(series_list, series);
    }
    return !reader.is_damaged;
}
