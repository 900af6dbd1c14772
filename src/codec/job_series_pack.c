#include "codec/job_series_pack.h"

#include "codec/pack.h"

#include <string.h>

#define TRACK_FORMAT 1
#define LONGEST_TEXT 255
#define LAST_MS (LAST_TIME * 1000)

static void pack_quantities(GString *out, const int64_t *quantities, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pack_number(out, (uint64_t)MAX(quantities[i], UNKNOWN) + 1);
}

static void pack_text(GString *out, const char *text)
{
    g_string_append_c(
        g_string_append_len(out, text ? text : "", text ? (gssize)strnlen(text, LONGEST_TEXT) : 0), '\0');
}

void pack_track(GString *out, const track_t *track)
{
    int64_t until_ms = 0;

    pack_number(out, TRACK_FORMAT);
    for (size_t i = 0; i < TRACK_TEXTS; i++)
        pack_text(out, track->texts[i]);
    pack_quantities(out, track->numbers, TRACK_NUMBERS);
    pack_number(out, track->gpus->len);
    for (size_t i = 0; i < track->gpus->len; i++) {
        pack_text(out, track_gpu(track, i)->uuid);
        pack_text(out, track_gpu(track, i)->name);
        pack_quantities(out, track_gpu(track, i)->numbers, TRACK_GPU_NUMBERS);
    }
    pack_number(out, track->stretches->len);
    for (size_t i = 0; i < track->stretches->len; i++) {
        const struct stretch *stretch = track_stretch(track, i);
        pack_number(out, (uint64_t)(stretch->until_ms - stretch->span_ms - until_ms));
        pack_number(out, (uint64_t)stretch->span_ms);
        pack_quantities(out, stretch->values, METRICS);
        until_ms = stretch->until_ms;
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

static bool take_texts(struct bytes *bytes, track_t *track)
{
    char text[LONGEST_TEXT + 1];

    for (size_t i = 0; i < TRACK_TEXTS; i++) {
        if (!take_text(bytes, text, sizeof text))
            return false;
        track->texts[i] = *text ? g_strdup(text) : NULL;
    }
    return true;
}

static bool take_gpus(struct bytes *bytes, track_t *track)
{
    uint64_t count;

    if (!unpack_number(bytes, &count) || count > MOST_TRACK_GPUS)
        return false;
    g_array_set_size(track->gpus, count);
    for (size_t i = 0; i < count; i++) {
        struct track_gpu *gpu = track_gpu(track, i);
        if (!take_text(bytes, gpu->uuid, sizeof gpu->uuid) ||
            !take_text(bytes, gpu->name, sizeof gpu->name) ||
            !take_quantities(bytes, gpu->numbers, TRACK_GPU_NUMBERS, LARGEST_READING))
            return false;
    }
    return true;
}

static bool take_stretches(struct bytes *bytes, track_t *track)
{
    uint64_t count, gap_ms, span_ms;
    int64_t until_ms = 0;

    if (!unpack_number(bytes, &count) || count > MOST_STRETCHES)
        return false;
    g_array_set_size(track->stretches, count);
    for (size_t i = 0; i < count; i++) {
        struct stretch *stretch = track_stretch(track, i);
        if (!unpack_number(bytes, &gap_ms) || !unpack_number(bytes, &span_ms) || span_ms == 0 ||
            MAX(gap_ms, span_ms) > LAST_MS ||
            !take_quantities(bytes, stretch->values, METRICS, LARGEST_READING))
            return false;
        stretch->span_ms = (int64_t)span_ms;
        stretch->until_ms = until_ms += (int64_t)(gap_ms + span_ms);
    }
    return until_ms <= LAST_MS;
}

static bool is_possible(const track_t *track)
{
    for (enum metric metric = 0; metric < METRICS; metric++)
        if (MAX(track->latest[metric], track->peaks[metric]) > LARGEST_READING ||
            !is_known(track->amounts[metric]) || !is_known(track->timed_ms[metric]))
            return false;
    return track->cluster && track->host && track->source && is_known(track->scheduler) &&
           track->scheduler <= SCHEDULER_LSF && is_known(track->job) && is_known(track->uid) &&
           is_known(track->first_ms) && track->first_ms <= track->last_ms && track->last_ms <= LAST_MS &&
           track->interval_ms > 0 && track->interval_ms <= DAY * 1000 && track->watched_since_ms <= LAST_MS &&
           is_known(track->resolution_ms) && track->resolution_ms <= 2 * LAST_MS &&
           is_known(track->most_gpus) && track->most_gpus <= MOST_TRACK_GPUS &&
           track->earlier_tracks <= INT32_MAX &&
           MAX(MAX(track->cpu_counter_ms, track->cpus), track->charged_peak_bytes) <= LARGEST_READING &&
           MAX(track->cache_bytes, track->mem_limit_bytes) <= LARGEST_READING;
}

track_t *unpack_track(struct bytes *bytes)
{
    g_autoptr(track_t) track = track_new(NULL);
    uint64_t format;

    bool is_sound = unpack_number(bytes, &format) && format == TRACK_FORMAT && take_texts(bytes, track) &&
                    take_quantities(bytes, track->numbers, TRACK_NUMBERS, INT64_MAX) &&
                    take_gpus(bytes, track) && take_stretches(bytes, track) && is_possible(track);
    return is_sound ? g_steal_pointer(&track) : NULL;
}

bool unpack_tracks(struct bytes bytes, GPtrArray *tracks)
{
    while (bytes.length > 0) {
        track_t *track = unpack_track(&bytes);
        if (!track)
            return false;
        g_ptr_array_add(tracks, track);
    }
    return true;
}
