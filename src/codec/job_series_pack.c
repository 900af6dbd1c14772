#include "codec/job_series_pack.h"

#include "codec/pack.h"

#include <string.h>

#define SERIES_FORMAT 1
#define LONGEST_TEXT 255
#define LAST_MS (LAST_TIME * 1000)

static void pack_quantities(GString *out, const int64_t *quantities, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pack_number(out, (uint64_t)MAX(quantities[i], UNKNOWN) + 1);
}

void pack_job_series(GString *out, const job_series_t *series)
{
    int64_t until_ms = 0;

    pack_number(out, SERIES_FORMAT);
    for (size_t i = 0; i < SERIES_TEXTS; i++)
        pack_text(out, series->texts[i]);
    pack_quantities(out, series->numbers, SERIES_NUMBERS);
    pack_number(out, series->gpus->len);
    for (size_t i = 0; i < series->gpus->len; i++) {
        pack_text(out, series_gpu(series, i)->uuid);
        pack_text(out, series_gpu(series, i)->name);
        pack_quantities(out, series_gpu(series, i)->numbers, SERIES_GPU_NUMBERS);
    }
    pack_number(out, series->buckets->len);
    for (size_t i = 0; i < series->buckets->len; i++) {
        const struct bucket *bucket = series_bucket(series, i);
        pack_number(out, (uint64_t)(bucket->until_ms - bucket->span_ms - until_ms));
        pack_number(out, (uint64_t)bucket->span_ms);
        pack_quantities(out, bucket->values, METRICS);
        until_ms = bucket->until_ms;
    }
}

static bool take_quantities(struct bytes *bytes, int64_t *quantities, size_t count, int64_t most)
{
    uint64_t number;

    for (size_t i = 0; i < count; i++) {
        if (!unpack_number(bytes, &number) || number > (uint64_t)most + 1)
            return false;
        quantities[i] = (int64_t)(number - 1);
    }
    return true;
}

static bool take_text(struct bytes *bytes, char *text, size_t room)
{
    size_t length = bytes->length ? strnlen(bytes->data, MIN(bytes->length, room)) : 0;

    if (length == MIN(bytes->length, room))
        return false;
    memcpy(text, bytes->data, length + 1);
    *bytes = (struct bytes){ bytes->data + length + 1, bytes->length - length - 1 };
    return true;
}

static bool take_texts(struct bytes *bytes, job_series_t *series)
{
    char text[LONGEST_TEXT + 1];

    for (size_t i = 0; i < SERIES_TEXTS; i++) {
        if (!take_text(bytes, text, sizeof text))
            return false;
        series->texts[i] = *text ? g_strdup(text) : NULL;
    }
    return true;
}

static bool take_gpus(struct bytes *bytes, job_series_t *series)
{
    uint64_t count;

    if (!unpack_number(bytes, &count) || count > MAX_SERIES_GPUS)
        return false;
    g_array_set_size(series->gpus, count);
    for (size_t i = 0; i < count; i++) {
        struct series_gpu *gpu = series_gpu(series, i);
        if (!take_text(bytes, gpu->uuid, sizeof gpu->uuid) ||
            !take_text(bytes, gpu->name, sizeof gpu->name) ||
            !take_quantities(bytes, gpu->numbers, SERIES_GPU_NUMBERS, LARGEST_READING))
            return false;
    }
    return true;
}

static bool take_buckets(struct bytes *bytes, job_series_t *series)
{
    uint64_t count, gap_ms, span_ms;
    int64_t until_ms = 0;

    if (!unpack_number(bytes, &count) || count > MAX_BUCKETS)
        return false;
    g_array_set_size(series->buckets, count);
    for (size_t i = 0; i < count; i++) {
        struct bucket *bucket = series_bucket(series, i);
        if (!unpack_number(bytes, &gap_ms) || !unpack_number(bytes, &span_ms) || span_ms == 0 ||
            MAX(gap_ms, span_ms) > LAST_MS ||
            !take_quantities(bytes, bucket->values, METRICS, LARGEST_READING))
            return false;
        bucket->span_ms = (int64_t)span_ms;
        bucket->until_ms = until_ms += (int64_t)(gap_ms + span_ms);
    }
    return until_ms <= LAST_MS;
}

static bool is_possible(const job_series_t *series)
{
    for (enum metric metric = 0; metric < METRICS; metric++)
        if (MAX(series->latest[metric], series->peaks[metric]) > LARGEST_READING ||
            !is_known(series->amounts[metric]) || !is_known(series->timed_ms[metric]))
            return false;
    return series->cluster && series->host && series->source && is_known(series->scheduler) &&
           series->scheduler <= SCHEDULER_LSF && is_known(series->job) && is_known(series->uid) &&
           is_known(series->first_ms) && series->first_ms <= series->last_ms && series->last_ms <= LAST_MS &&
           series->interval_ms > 0 && series->interval_ms <= DAY * 1000 &&
           series->watched_since_ms <= LAST_MS && is_known(series->resolution_ms) &&
           series->resolution_ms <= 2 * LAST_MS && is_known(series->max_gpus) &&
           series->max_gpus <= MAX_SERIES_GPUS && series->earlier_series_list <= INT32_MAX &&
           MAX(MAX(series->cpu_counter_ms, series->cpus), series->charged_peak_bytes) <= LARGEST_READING &&
           MAX(series->cache_bytes, series->mem_limit_bytes) <= LARGEST_READING;
}

job_series_t *unpack_job_series(struct bytes *bytes)
{
    g_autoptr(job_series_t) series = job_series_new(NULL);
    uint64_t format;

    bool is_sound = unpack_number(bytes, &format) && format == SERIES_FORMAT && take_texts(bytes, series) &&
                    take_quantities(bytes, series->numbers, SERIES_NUMBERS, INT64_MAX) &&
                    take_gpus(bytes, series) && take_buckets(bytes, series) && is_possible(series);
    return is_sound ? g_steal_pointer(&series) : NULL;
}

bool unpack_series_list(struct bytes bytes, GPtrArray *series_list)
{
    while (bytes.length > 0) {
        job_series_t *series = unpack_job_series(&bytes);
        if (!series)
            return false;
        g_ptr_array_add(series_list, series);
    }
    return true;
}
