#include "model/job_series.h"

#include <math.h>
#include <string.h>

G_STATIC_ASSERT(offsetof(job_series_t, timed_ms[METRICS]) == offsetof(job_series_t, numbers[SERIES_NUMBERS]));
G_STATIC_ASSERT(offsetof(struct series_gpu, is_shared) ==
                offsetof(struct series_gpu, numbers[SERIES_GPU_NUMBERS - 1]));

static void clear_totals(job_series_t *series)
{
    for (enum metric metric = 0; metric < METRICS; metric++) {
        series->amounts[metric] = series->timed_ms[metric] = 0;
        series->peaks[metric] = UNKNOWN;
    }
}

job_series_t *job_series_new(const job_series_t *like)
{
    job_series_t *series = g_new0(job_series_t, 1);

    for (size_t i = 0; i < SERIES_NUMBERS; i++)
        series->numbers[i] = UNKNOWN;
    series->earlier_series_count = series->saw_end = series->resolution_ms = series->max_gpus = 0;
    series->idle = NO_IDLE_MARKS;
    clear_totals(series);
    series->buckets = g_array_new(FALSE, FALSE, sizeof(struct bucket));
    series->gpus = g_array_new(FALSE, FALSE, sizeof(struct series_gpu));
    if (!like)
        return series;
    for (size_t i = 0; i < SERIES_TEXTS; i++)
        series->texts[i] = g_strdup(like->texts[i]);
    series->scheduler = like->scheduler;
    series->job = like->job;
    series->task = like->task;
    series->uid = like->uid;
    return series;
}

void job_series_free(job_series_t *series)
{
    if (!series)
        return;
    for (size_t i = 0; i < SERIES_TEXTS; i++)
        g_free(series->texts[i]);
    g_array_unref(series->buckets);
    g_array_unref(series->gpus);
    g_free(series);
}

GPtrArray *job_series_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)job_series_free);
}

/* Returns a sampled figure, or UNKNOWN if it is beyond belief. */
static int64_t reading(int64_t value)
{
    return is_known(value) && value <= LARGEST_READING ? value : UNKNOWN;
}

/* Returns a value times the seconds that it held. Rounding never turns some use into none. */
static int64_t amount_of(int64_t value, int64_t span_ms)
{
    __int128 amount = ((__int128)value * span_ms + 500) / 1000;

    return (int64_t)CLAMP(amount, value > 0 ? 1 : 0, INT64_MAX);
}

static void add_amount(job_series_t *series, enum metric metric, int64_t amount, int64_t span_ms)
{
    series->amounts[metric] = quantity_plus(series->amounts[metric], amount);
    series->timed_ms[metric] = quantity_plus(series->timed_ms[metric], span_ms);
}

static void count_value(job_series_t *series, enum metric metric, int64_t value, int64_t span_ms)
{
    series->peaks[metric] = MAX(series->peaks[metric], value);
    if (is_known(value) && !metric_keeps_peak(metric))
        add_amount(series, metric, amount_of(value, span_ms), span_ms);
}

static void count_bucket(job_series_t *series, const struct bucket *bucket)
{
    for (enum metric metric = 0; metric < METRICS; metric++)
        count_value(series, metric, bucket->values[metric], bucket->span_ms);
}

/* Returns false, and changes nothing, if the two together are longer than the resolution. */
static bool merge_bucket(struct bucket *into, const struct bucket *later, int64_t resolution_ms)
{
    int64_t span_ms = later->until_ms - into->until_ms + into->span_ms;

    if (span_ms > resolution_ms)
        return false;
    double weight = (double)later->span_ms / (double)(into->span_ms + later->span_ms);
    for (enum metric metric = 0; metric < METRICS; metric++) {
        int64_t a = into->values[metric], b = later->values[metric];
        if (metric_keeps_peak(metric) || !is_known(a) || !is_known(b))
            into->values[metric] = MAX(a, b);
        else
            into->values[metric] = a + llround((double)(b - a) * weight);
    }
    into->until_ms = later->until_ms;
    into->span_ms = span_ms;
    return true;
}

static void add_bucket(job_series_t *series, struct bucket bucket)
{
    struct bucket *last = series->buckets->len ? series_bucket(series, series->buckets->len - 1) : NULL;

    bucket.span_ms = MIN(bucket.span_ms, bucket.until_ms - (last ? last->until_ms : 0));
    if (bucket.span_ms <= 0)
        return;
    bool is_merged = last && merge_bucket(last, &bucket, series->resolution_ms);
    if (!is_merged)
        g_array_append_val(series->buckets, bucket);
}

void job_series_compact(job_series_t *series)
{
    while (series->buckets->len > MAX_BUCKETS) {
        g_autoptr(GArray) fine = g_steal_pointer(&series->buckets);
        series->buckets = g_array_new(FALSE, FALSE, sizeof(struct bucket));
        /* The first resolution is a little over two intervals, since the pace of samples wavers. */
        series->resolution_ms = MAX(2 * series->resolution_ms, series->interval_ms * 9 / 4);
        for (size_t i = 0; i < fine->len; i++)
            add_bucket(series, g_array_index(fine, struct bucket, i));
    }
}

/* Returns the GPU with this UUID, which is added if it is new. Returns NULL if there is no room for it. */
static struct series_gpu *gpu_named(job_series_t *series, const char *uuid)
{
    struct series_gpu gpu = { .mem_peak_bytes = UNKNOWN, .max_processes = UNKNOWN };

    g_strlcpy(gpu.uuid, uuid, sizeof gpu.uuid);
    for (size_t i = 0; i < series->gpus->len; i++)
        if (g_str_equal(series_gpu(series, i)->uuid, gpu.uuid))
            return series_gpu(series, i);
    if (series->gpus->len == MAX_SERIES_GPUS)
        return NULL;
    g_array_append_val(series->gpus, gpu);
    return series_gpu(series, series->gpus->len - 1);
}

static void append_gpu(job_series_t *series, const struct series_gpu *later)
{
    struct series_gpu *gpu = gpu_named(series, later->uuid);

    if (!gpu)
        return;
    const struct series_gpu earlier = *gpu;
    *gpu = *later;
    if (is_known(earlier.busy_ms) && is_known(later->busy_ms))
        gpu->busy_ms = quantity_plus(earlier.busy_ms, later->busy_ms);
    else
        gpu->busy_ms = UNKNOWN;
    gpu->mem_peak_bytes = MAX(earlier.mem_peak_bytes, later->mem_peak_bytes);
    gpu->max_processes = MAX(earlier.max_processes, later->max_processes);
    gpu->is_shared = MAX(earlier.is_shared, later->is_shared);
}

/* A GPU that a sample leaves out has no process of the job. Returns the sum of their permille. */
static int64_t add_gpus(job_series_t *series, const struct sample *sample, int64_t span_ms)
{
    int64_t none = sample->gpu_problem ? UNKNOWN : 0;
    int64_t sum = none;

    for (size_t i = 0; i < series->gpus->len; i++) {
        struct series_gpu *gpu = series_gpu(series, i);
        gpu->permille = gpu->mem_bytes = gpu->processes = none;
        gpu->milliwatts = UNKNOWN;
    }
    for (size_t i = 0; i < sample->gpus->len; i++) {
        int64_t permille = ((const struct gpu_sample *)sample->gpus->pdata[i])->util_permille;
        sum = is_known(sum) && is_known(permille) ? sum + MIN(permille, MILLI) : UNKNOWN;
    }
    for (size_t i = 0; i < sample->gpus->len; i++) {
        const struct gpu_sample *seen = sample->gpus->pdata[i];
        struct series_gpu gpu = { .permille = CLAMP(seen->util_permille, UNKNOWN, MILLI),
                                  .milliwatts = reading(seen->milliwatts),
                                  .mem_total_bytes = reading(seen->mem_total_bytes),
                                  .is_shared = seen->shared };
        if (!seen->uuid || !*seen->uuid)
            continue;
        g_strlcpy(gpu.uuid, seen->uuid, sizeof gpu.uuid);
        g_strlcpy(gpu.name, seen->name ? seen->name : "", sizeof gpu.name);
        gpu.mem_bytes = gpu.mem_peak_bytes = reading(seen->mem_bytes);
        gpu.processes = gpu.max_processes = reading(seen->processes);
        gpu.busy_ms = is_known(sum) ? amount_of(gpu.permille, span_ms) : 0;
        append_gpu(series, &gpu);
    }
    series->max_gpus = MAX(series->max_gpus, (int64_t)sample->gpus->len);
    return sum;
}

/*
 * Returns the sample's millicores. The CPU counter is preferred for the total, since it is exact and bridges
 * lost samples. But it may start afresh with the agent or the job's cgroup.
 */
static int64_t add_cpu(job_series_t *series, int64_t gap_ms, const struct sample *sample, int64_t span_ms)
{
    int64_t counter_ms = reading(sample->cpu_ms);
    int64_t rise_ms = counter_ms - series->cpu_counter_ms;
    int64_t millicores = reading(sample->millicores);

    bool has_counted_on = rise_ms > 0 || (rise_ms == 0 && millicores <= 0);
    if (is_known(series->cpu_counter_ms) && gap_ms > 0 && has_counted_on) {
        add_amount(series, METRIC_CORES, rise_ms, gap_ms);
        if (!is_known(millicores))
            millicores = reading(rise_ms * MILLI / gap_ms);
    } else {
        count_value(series, METRIC_CORES, millicores, span_ms);
    }
    series->cpu_counter_ms = counter_ms;
    series->peaks[METRIC_CORES] = MAX(series->peaks[METRIC_CORES], millicores);
    return millicores;
}

/* Call it before the series takes the sample in. The counter also covers a single sample that was lost. */
static void mark_idleness(job_series_t *series, int64_t time_ms, const struct sample *sample)
{
    const int64_t gap_ms = time_ms - series->last_ms, counter_ms = reading(sample->cpu_ms);
    const int64_t gpu_bytes = reading(sample_gpu_mem_bytes(sample));
    struct sample_step step = { .time_ms = time_ms, .millicores = sample->millicores };

    step.is_unbroken = is_known(series->last_ms) && gap_ms > 0 && is_unbroken(gap_ms, series->interval_ms);
    if (step.is_unbroken && is_known(series->cpu_counter_ms) && counter_ms >= series->cpu_counter_ms)
        step.millicores = MAX(step.millicores, (counter_ms - series->cpu_counter_ms) * MILLI / gap_ms);
    step.has_moved_gpu_memory =
        step.is_unbroken && sample->gpus->len > 0 && gpu_bytes != series->latest[METRIC_GPU_MEMORY];
    idle_marks_add(&series->idle, sample, step);
}

void job_series_add_sample(job_series_t *series, int64_t time_ms, const struct sample *sample)
{
    /* A new series began some time since the node's previous sample. The job's oldest process says when. */
    int64_t gap_ms = is_known(series->last_ms) ? time_ms - series->last_ms : sample->oldest_ms;
    int64_t span_ms = gap_ms > 0 && is_unbroken(gap_ms, series->interval_ms) ? gap_ms : series->interval_ms;
    int64_t *values = series->latest;

    mark_idleness(series, time_ms, sample);
    values[METRIC_CORES] = add_cpu(series, gap_ms, sample, span_ms);
    values[METRIC_MEMORY] = reading(sample->mem_bytes);
    values[METRIC_READ] = reading(sample->read_rate);
    values[METRIC_WRITE] = reading(sample->write_rate);
    values[METRIC_GPU] = add_gpus(series, sample, span_ms);
    values[METRIC_GPU_MEMORY] =
        sample->gpus->len || sample->gpu_problem ? reading(sample_gpu_mem_bytes(sample)) : 0;
    for (enum metric metric = METRIC_MEMORY; metric < METRICS; metric++)
        count_value(series, metric, values[metric], span_ms);
    struct bucket bucket = { .until_ms = time_ms, .span_ms = span_ms };
    memcpy(bucket.values, values, sizeof bucket.values);
    add_bucket(series, bucket);

    if (!is_known(series->first_ms))
        series->first_ms = time_ms;
    series->last_ms = time_ms;
    series->cpus = reading(sample->cpus);
    series->cache_bytes = reading(sample->cache_bytes);
    series->mem_limit_bytes = reading(sample->mem_limit_bytes);
    series->processes = reading(sample->processes);
    series->max_processes = MAX(series->max_processes, series->processes);
    series->charged_peak_bytes = MAX(series->charged_peak_bytes, reading(sample->charged_peak_bytes));
    series->oom_kills = MAX(series->oom_kills, reading(sample->oom_kills));
    set_text(&series->source, sample->source);
}

void job_series_add_absence(job_series_t *series, int64_t from_ms, int64_t until_ms)
{
    const struct bucket nothing = { .until_ms = until_ms, .span_ms = until_ms - from_ms };

    if (nothing.span_ms <= 0)
        return;
    count_bucket(series, &nothing);
    add_bucket(series, nothing);
    if (is_known(series->last_ms))
        series->last_ms = MAX(series->last_ms, until_ms);
}

void job_series_append(job_series_t *series, const job_series_t *later)
{
    const job_series_t earlier = *series;

    memcpy(series->numbers, later->numbers, sizeof series->numbers);
    series->first_ms = is_known(earlier.first_ms) ? earlier.first_ms : later->first_ms;
    series->last_ms = MAX(earlier.last_ms, later->last_ms);
    series->resolution_ms = MAX(earlier.resolution_ms, later->resolution_ms);
    series->charged_peak_bytes = MAX(earlier.charged_peak_bytes, later->charged_peak_bytes);
    series->oom_kills = MAX(earlier.oom_kills, later->oom_kills);
    series->max_processes = MAX(earlier.max_processes, later->max_processes);
    series->max_gpus = MAX(earlier.max_gpus, later->max_gpus);
    for (enum metric metric = 0; metric < METRICS; metric++) {
        series->peaks[metric] = MAX(earlier.peaks[metric], later->peaks[metric]);
        add_amount(series, metric, earlier.amounts[metric], earlier.timed_ms[metric]);
    }
    for (size_t i = 0; i < later->buckets->len; i++)
        add_bucket(series, *series_bucket(later, i));
    for (size_t i = 0; i < later->gpus->len; i++)
        append_gpu(series, series_gpu(later, i));
    set_text(&series->source, later->source);
}

void job_series_clip(job_series_t *series, int64_t from_ms, int64_t until_ms)
{
    size_t kept = 0;

    clear_totals(series);
    for (size_t i = 0; i < series->buckets->len; i++) {
        const struct bucket bucket = *series_bucket(series, i);
        if (bucket.until_ms - bucket.span_ms < from_ms || bucket.until_ms > until_ms)
            continue;
        count_bucket(series, &bucket);
        *series_bucket(series, kept++) = bucket;
    }
    g_array_set_size(series->buckets, kept);
    if (kept == 0)
        return;
    const struct bucket *first = series_bucket(series, 0), *last = series_bucket(series, kept - 1);
    if (series->first_ms < from_ms)
        series->first_ms = series->watched_since_ms = first->until_ms;
    if (series->last_ms != last->until_ms)
        series->saw_end = 0;
    series->last_ms = last->until_ms;
    memcpy(series->latest, last->values, sizeof series->latest);
    series->charged_peak_bytes = series->oom_kills = UNKNOWN;
    /* Buckets have only the sum over all GPUs, so the totals of each are known only if there is just one. */
    bool is_alone = series->max_gpus == 1 && series->gpus->len == 1;
    for (size_t i = 0; i < series->gpus->len; i++) {
        series_gpu(series, i)->busy_ms = is_alone ? series->amounts[METRIC_GPU] : UNKNOWN;
        series_gpu(series, i)->mem_peak_bytes = is_alone ? series->peaks[METRIC_GPU_MEMORY] : UNKNOWN;
    }
}

static int64_t mean_over(int64_t amount, int64_t span_ms)
{
    if (!is_known(amount) || span_ms <= 0)
        return UNKNOWN;
    double mean = (double)amount * 1000 / (double)span_ms;
    return mean <= (double)LARGEST_READING ? llround(mean) : UNKNOWN;
}

int64_t job_series_overall(const job_series_t *series, enum metric metric)
{
    if (!job_series_has_metric(series, metric))
        return UNKNOWN;
    return metric_keeps_peak(metric) ? series->peaks[metric]
                                     : mean_over(series->amounts[metric], series->timed_ms[metric]);
}

int64_t job_series_gpu_permille(const job_series_t *series, const struct series_gpu *gpu)
{
    return mean_over(gpu->busy_ms, series->timed_ms[METRIC_GPU]);
}

struct time_axis job_series_axis(const GPtrArray *series_list)
{
    int64_t from_ms = INT64_MAX, until_ms = 0, finest_ms = 1;

    for (size_t i = 0; i < series_list->len; i++) {
        const job_series_t *series = series_list->pdata[i];
        if (series->buckets->len == 0)
            continue;
        from_ms = MIN(from_ms, series_bucket(series, 0)->until_ms - series_bucket(series, 0)->span_ms);
        until_ms = MAX(until_ms, series_bucket(series, series->buckets->len - 1)->until_ms);
        finest_ms = MAX(finest_ms, series->interval_ms);
    }
    if (until_ms <= from_ms)
        return (struct time_axis){ .step_ms = 1 };
    int64_t slots = CLAMP((until_ms - from_ms + finest_ms / 2) / finest_ms, 1, MAX_BUCKETS);
    int64_t step_ms = (until_ms - from_ms + slots - 1) / slots;
    return (struct time_axis){ .from_ms = from_ms, .step_ms = step_ms, .slots = (size_t)slots };
}

static void spread_bucket(const struct bucket *bucket, struct time_axis axis, double *values, double *weights)
{
    int64_t from_ms = bucket->until_ms - bucket->span_ms - axis.from_ms;
    int64_t until_ms = from_ms + bucket->span_ms;

    for (int64_t slot = from_ms / axis.step_ms; slot * axis.step_ms < until_ms; slot++) {
        double shared_ms =
            (double)(MIN(until_ms, (slot + 1) * axis.step_ms) - MAX(from_ms, slot * axis.step_ms));
        for (enum metric metric = 0; metric < METRICS; metric++) {
            size_t index = (size_t)slot * METRICS + metric;
            double value = (double)bucket->values[metric];
            if (value < 0)
                continue;
            if (metric_keeps_peak(metric)) {
                values[index] = fmax(values[index], value);
                weights[index] = 1;
            } else {
                values[index] += value * shared_ms;
                weights[index] += shared_ms;
            }
        }
    }
}

double *job_series_resample(const job_series_t *series, struct time_axis axis)
{
    size_t count = axis.slots * METRICS;
    /* One more than is needed, so that an empty axis does not give NULL. */
    double *values = g_new0(double, count + 1);
    g_autofree double *weights = g_new0(double, count + 1);

    for (size_t i = 0; i < series->buckets->len; i++)
        spread_bucket(series_bucket(series, i), axis, values, weights);
    for (size_t i = 0; i < count; i++)
        values[i] =
            weights[i] > 0 && job_series_has_metric(series, i % METRICS) ? values[i] / weights[i] : NAN;
    return values;
}
