#include "model/job_series.h"

#include <math.h>
#include <string.h>

G_STATIC_ASSERT(offsetof(track_t, timed_ms[METRICS]) == offsetof(track_t, numbers[TRACK_NUMBERS]));
G_STATIC_ASSERT(offsetof(struct track_gpu, is_shared) ==
                offsetof(struct track_gpu, numbers[TRACK_GPU_NUMBERS - 1]));

static void clear_totals(track_t *track)
{
    for (enum metric metric = 0; metric < METRICS; metric++) {
        track->amounts[metric] = track->timed_ms[metric] = 0;
        track->peaks[metric] = UNKNOWN;
    }
}

track_t *track_new(const track_t *like)
{
    track_t *track = g_new0(track_t, 1);

    for (size_t i = 0; i < TRACK_NUMBERS; i++)
        track->numbers[i] = UNKNOWN;
    track->earlier_tracks = track->saw_end = track->resolution_ms = track->most_gpus = 0;
    clear_totals(track);
    track->stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch));
    track->gpus = g_array_new(FALSE, FALSE, sizeof(struct track_gpu));
    if (!like)
        return track;
    for (size_t i = 0; i < TRACK_TEXTS; i++)
        track->texts[i] = g_strdup(like->texts[i]);
    track->scheduler = like->scheduler;
    track->job = like->job;
    track->task = like->task;
    track->uid = like->uid;
    return track;
}

void track_free(track_t *track)
{
    if (!track)
        return;
    for (size_t i = 0; i < TRACK_TEXTS; i++)
        g_free(track->texts[i]);
    g_array_unref(track->stretches);
    g_array_unref(track->gpus);
    g_free(track);
}

GPtrArray *track_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)track_free);
}

static int64_t reading(int64_t value)
{
    return is_known(value) && value <= LARGEST_READING ? value : UNKNOWN;
}

/* Whatever was ever above zero stays so. */
static int64_t amount_of(int64_t value, int64_t span_ms)
{
    __int128 amount = ((__int128)value * span_ms + 500) / 1000;

    return (int64_t)CLAMP(amount, value > 0, INT64_MAX);
}

static void add_amount(track_t *track, enum metric metric, int64_t amount, int64_t span_ms)
{
    track->amounts[metric] = quantity_plus(track->amounts[metric], amount);
    track->timed_ms[metric] = quantity_plus(track->timed_ms[metric], span_ms);
}

static void count_value(track_t *track, enum metric metric, int64_t value, int64_t span_ms)
{
    track->peaks[metric] = MAX(track->peaks[metric], value);
    if (is_known(value) && !metric_keeps_peak(metric))
        add_amount(track, metric, amount_of(value, span_ms), span_ms);
}

static void count_stretch(track_t *track, const struct stretch *stretch)
{
    for (enum metric metric = 0; metric < METRICS; metric++)
        count_value(track, metric, stretch->values[metric], stretch->span_ms);
}

/* False if the two are too long together. */
static bool merge_stretch(struct stretch *into, const struct stretch *later, int64_t resolution_ms)
{
    int64_t span_ms = later->until_ms - into->until_ms + into->span_ms;

    if (span_ms > resolution_ms)
        return false;
    for (enum metric metric = 0; metric < METRICS; metric++) {
        int64_t a = into->values[metric], b = later->values[metric];
        double weight = (double)later->span_ms / (double)(into->span_ms + later->span_ms);
        into->values[metric] = metric_keeps_peak(metric) || !is_known(a) || !is_known(b)
                                   ? MAX(a, b)
                                   : a + llround((double)(b - a) * weight);
    }
    into->until_ms = later->until_ms;
    into->span_ms = span_ms;
    return true;
}

static void add_stretch(track_t *track, struct stretch stretch)
{
    struct stretch *last = track->stretches->len ? track_stretch(track, track->stretches->len - 1) : NULL;

    stretch.span_ms = MIN(stretch.span_ms, stretch.until_ms - (last ? last->until_ms : 0));
    if (stretch.span_ms > 0 && (!last || !merge_stretch(last, &stretch, track->resolution_ms)))
        g_array_append_val(track->stretches, stretch);
}

void track_compact(track_t *track)
{
    while (track->stretches->len > MOST_STRETCHES) {
        g_autoptr(GArray) fine = g_steal_pointer(&track->stretches);
        track->stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch));
        /* A little over two samples, since their pace wavers. */
        track->resolution_ms = MAX(2 * track->resolution_ms, track->interval_ms * 9 / 4);
        for (size_t i = 0; i < fine->len; i++)
            add_stretch(track, g_array_index(fine, struct stretch, i));
    }
}

/* NULL if the track has no room for another. */
static struct track_gpu *gpu_named(track_t *track, const char *uuid)
{
    struct track_gpu gpu = { .mem_peak_bytes = UNKNOWN, .most_processes = UNKNOWN };

    g_strlcpy(gpu.uuid, uuid, sizeof gpu.uuid);
    for (size_t i = 0; i < track->gpus->len; i++)
        if (g_str_equal(track_gpu(track, i)->uuid, gpu.uuid))
            return track_gpu(track, i);
    if (track->gpus->len == MOST_TRACK_GPUS)
        return NULL;
    g_array_append_val(track->gpus, gpu);
    return track_gpu(track, track->gpus->len - 1);
}

static void append_gpu(track_t *track, const struct track_gpu *later)
{
    struct track_gpu *gpu = gpu_named(track, later->uuid);

    if (!gpu)
        return;
    const struct track_gpu earlier = *gpu;
    *gpu = *later;
    gpu->busy_ms =
        MIN(earlier.busy_ms, later->busy_ms) < 0 ? UNKNOWN : quantity_plus(earlier.busy_ms, later->busy_ms);
    gpu->mem_peak_bytes = MAX(earlier.mem_peak_bytes, later->mem_peak_bytes);
    gpu->most_processes = MAX(earlier.most_processes, later->most_processes);
    gpu->is_shared = MAX(earlier.is_shared, later->is_shared);
}

/* A GPU that a sample leaves out has no process of the job. Returns the sum of their permille. */
static int64_t add_gpus(track_t *track, const struct sample *sample, int64_t span_ms)
{
    int64_t none = sample->gpu_problem ? UNKNOWN : 0, sum = none;

    for (size_t i = 0; i < track->gpus->len; i++) {
        struct track_gpu *gpu = track_gpu(track, i);
        gpu->permille = gpu->mem_bytes = gpu->processes = none;
        gpu->milliwatts = UNKNOWN;
    }
    for (size_t i = 0; i < sample->gpus->len; i++) {
        int64_t permille = ((const struct gpu_sample *)sample->gpus->pdata[i])->util_permille;
        sum = is_known(sum) && is_known(permille) ? sum + MIN(permille, MILLI) : UNKNOWN;
    }
    for (size_t i = 0; i < sample->gpus->len; i++) {
        const struct gpu_sample *seen = sample->gpus->pdata[i];
        struct track_gpu gpu = { .permille = CLAMP(seen->util_permille, UNKNOWN, MILLI),
                                 .milliwatts = reading(seen->milliwatts),
                                 .mem_total_bytes = reading(seen->mem_total_bytes),
                                 .is_shared = seen->shared };
        if (!seen->uuid || !*seen->uuid)
            continue;
        g_strlcpy(gpu.uuid, seen->uuid, sizeof gpu.uuid);
        g_strlcpy(gpu.name, seen->name ? seen->name : "", sizeof gpu.name);
        gpu.mem_bytes = gpu.mem_peak_bytes = reading(seen->mem_bytes);
        gpu.processes = gpu.most_processes = reading(seen->processes);
        gpu.busy_ms = is_known(sum) ? amount_of(gpu.permille, span_ms) : 0;
        append_gpu(track, &gpu);
    }
    track->most_gpus = MAX(track->most_gpus, (int64_t)sample->gpus->len);
    return sum;
}

/* The counter is exact, and bridges lost samples. It may start afresh with the agent or the job's cgroup. */
static int64_t add_cpu(track_t *track, int64_t gap_ms, const struct sample *sample, int64_t span_ms)
{
    int64_t counter_ms = reading(sample->cpu_ms), rise_ms = counter_ms - track->cpu_counter_ms;
    int64_t millicores = reading(sample->millicores);

    if (is_known(track->cpu_counter_ms) && gap_ms > 0 && (rise_ms > 0 || (rise_ms == 0 && millicores <= 0))) {
        add_amount(track, METRIC_CORES, rise_ms, gap_ms);
        millicores = is_known(millicores) ? millicores : reading(rise_ms * MILLI / gap_ms);
    } else {
        count_value(track, METRIC_CORES, millicores, span_ms);
    }
    track->cpu_counter_ms = counter_ms;
    track->peaks[METRIC_CORES] = MAX(track->peaks[METRIC_CORES], millicores);
    return millicores;
}

void track_add_sample(track_t *track, int64_t time_ms, const struct sample *sample)
{
    /* The job's oldest process says when, since the node's previous sample, a new track began. */
    int64_t gap_ms = is_known(track->last_ms) ? time_ms - track->last_ms : sample->oldest_ms;
    int64_t span_ms = gap_ms > 0 && is_unbroken(gap_ms, track->interval_ms) ? gap_ms : track->interval_ms;
    int64_t *values = track->latest;

    values[METRIC_CORES] = add_cpu(track, gap_ms, sample, span_ms);
    values[METRIC_MEMORY] = reading(sample->mem_bytes);
    values[METRIC_READ] = reading(sample->read_rate);
    values[METRIC_WRITE] = reading(sample->write_rate);
    values[METRIC_GPU] = add_gpus(track, sample, span_ms);
    values[METRIC_GPU_MEMORY] =
        sample->gpus->len || sample->gpu_problem ? reading(sample_gpu_mem_bytes(sample)) : 0;
    for (enum metric metric = METRIC_MEMORY; metric < METRICS; metric++)
        count_value(track, metric, values[metric], span_ms);
    struct stretch stretch = { time_ms, span_ms };
    memcpy(stretch.values, values, sizeof stretch.values);
    add_stretch(track, stretch);

    track->first_ms = is_known(track->first_ms) ? track->first_ms : time_ms;
    track->last_ms = time_ms;
    track->cpus = reading(sample->cpus);
    track->cache_bytes = reading(sample->cache_bytes);
    track->mem_limit_bytes = reading(sample->mem_limit_bytes);
    track->processes = reading(sample->processes);
    track->most_processes = MAX(track->most_processes, track->processes);
    track->charged_peak_bytes = MAX(track->charged_peak_bytes, reading(sample->charged_peak_bytes));
    track->oom_kills = MAX(track->oom_kills, reading(sample->oom_kills));
    set_text(&track->source, sample->source);
}

void track_add_absence(track_t *track, int64_t from_ms, int64_t until_ms)
{
    const struct stretch nothing = { until_ms, until_ms - from_ms };

    if (nothing.span_ms <= 0)
        return;
    count_stretch(track, &nothing);
    add_stretch(track, nothing);
    track->last_ms = is_known(track->last_ms) ? MAX(track->last_ms, until_ms) : UNKNOWN;
}

void track_append(track_t *track, const track_t *later)
{
    const track_t earlier = *track;

    memcpy(track->numbers, later->numbers, sizeof track->numbers);
    track->first_ms = is_known(earlier.first_ms) ? earlier.first_ms : later->first_ms;
    track->last_ms = MAX(earlier.last_ms, later->last_ms);
    track->resolution_ms = MAX(earlier.resolution_ms, later->resolution_ms);
    track->charged_peak_bytes = MAX(earlier.charged_peak_bytes, later->charged_peak_bytes);
    track->oom_kills = MAX(earlier.oom_kills, later->oom_kills);
    track->most_processes = MAX(earlier.most_processes, later->most_processes);
    track->most_gpus = MAX(earlier.most_gpus, later->most_gpus);
    for (enum metric metric = 0; metric < METRICS; metric++) {
        track->peaks[metric] = MAX(earlier.peaks[metric], later->peaks[metric]);
        add_amount(track, metric, earlier.amounts[metric], earlier.timed_ms[metric]);
    }
    for (size_t i = 0; i < later->stretches->len; i++)
        add_stretch(track, *track_stretch(later, i));
    for (size_t i = 0; i < later->gpus->len; i++)
        append_gpu(track, track_gpu(later, i));
    set_text(&track->source, later->source);
}

void track_clip(track_t *track, int64_t from_ms, int64_t until_ms)
{
    size_t kept = 0;

    clear_totals(track);
    for (size_t i = 0; i < track->stretches->len; i++) {
        const struct stretch stretch = *track_stretch(track, i);
        if (stretch.until_ms - stretch.span_ms < from_ms || stretch.until_ms > until_ms)
            continue;
        count_stretch(track, &stretch);
        *track_stretch(track, kept++) = stretch;
    }
    g_array_set_size(track->stretches, kept);
    if (kept == 0)
        return;
    const struct stretch *first = track_stretch(track, 0), *last = track_stretch(track, kept - 1);
    if (track->first_ms < from_ms)
        track->first_ms = track->watched_since_ms = first->until_ms;
    track->saw_end &= track->last_ms == last->until_ms;
    track->last_ms = last->until_ms;
    memcpy(track->latest, last->values, sizeof track->latest);
    track->charged_peak_bytes = track->oom_kills = UNKNOWN;
    for (size_t i = 0; i < track->gpus->len; i++) {
        bool is_alone = track->most_gpus == 1 && track->gpus->len == 1;
        track_gpu(track, i)->busy_ms = is_alone ? track->amounts[METRIC_GPU] : UNKNOWN;
        track_gpu(track, i)->mem_peak_bytes = is_alone ? track->peaks[METRIC_GPU_MEMORY] : UNKNOWN;
    }
}

static int64_t mean_over(int64_t amount, int64_t span_ms)
{
    double mean = span_ms > 0 ? (double)amount * 1000 / (double)span_ms : NAN;

    return is_known(amount) && mean <= (double)LARGEST_READING ? llround(mean) : UNKNOWN;
}

int64_t track_overall(const track_t *track, enum metric metric)
{
    if (!track_tells(track, metric))
        return UNKNOWN;
    return metric_keeps_peak(metric) ? track->peaks[metric]
                                     : mean_over(track->amounts[metric], track->timed_ms[metric]);
}

int64_t track_gpu_permille(const track_t *track, const struct track_gpu *gpu)
{
    return mean_over(gpu->busy_ms, track->timed_ms[METRIC_GPU]);
}
