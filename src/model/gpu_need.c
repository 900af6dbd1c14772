#include "model/gpu_need.h"

#include "model/job_series.h"
#include "model/step_overlap.h"

#include <math.h>

/* A stretch is this part of the job, so that a long job is not judged by its mean, nor by one moment. */
#define STRETCHES 10

void gpu_need_clear(struct gpu_need *need)
{
    g_free(need->device);
    *need = NO_GPU_NEED;
}

/* Returns the highest mean load over any stretch. */
static double busiest_stretch(const GArray *load)
{
    const struct load_span *spans = (const struct load_span *)load->data;
    double whole_ms = 0, whole_sum = 0, ms = 0, sum = 0;
    size_t first = 0;

    for (size_t i = 0; i < load->len; i++) {
        whole_ms += (double)spans[i].ms;
        whole_sum += spans[i].permille * (double)spans[i].ms;
    }
    const double stretch_ms = fmax(GPU_JUDGED_AFTER_MS, whole_ms / STRETCHES);
    double busiest = whole_ms > 0 ? whole_sum / whole_ms : 0;
    for (size_t last = 0; last < load->len; last++) {
        ms += (double)spans[last].ms;
        sum += spans[last].permille * (double)spans[last].ms;
        for (; ms - (double)spans[first].ms >= stretch_ms; first++) {
            ms -= (double)spans[first].ms;
            sum -= spans[first].permille * (double)spans[first].ms;
        }
        if (ms >= stretch_ms)
            busiest = fmax(busiest, sum / ms);
    }
    return busiest;
}

void gpu_survey_add_node(struct gpu_survey *survey, const GArray *gpus, const GArray *spans)
{
    struct gpu_need *need = &survey->need;
    double busiest_mean = 0, sum_of_means = 0;

    for (size_t i = 0; i < gpus->len; i++) {
        const struct watched_gpu *gpu = &g_array_index(gpus, struct watched_gpu, i);
        if (survey->used_gpus++ == 0) {
            need->device = g_strdup(gpu->name);
            need->device_bytes = gpu->total_bytes;
        }
        if (gpu->is_shared || gpu->peak_bytes <= 0 || gpu->mean_permille <= 0 ||
            g_strcmp0(gpu->name, need->device) != 0)
            survey->has_doubt = true;
        need->mem_bytes = MAX(need->mem_bytes, gpu->peak_bytes);
        busiest_mean = fmax(busiest_mean, gpu->mean_permille);
        sum_of_means += gpu->mean_permille;
    }
    /* Only the sum of a node's GPUs is kept over time, so the busiest is given its usual part of that. */
    if (sum_of_means > 0) {
        const double permille = busiest_stretch(spans) * busiest_mean / sum_of_means;
        need->permille = MAX(need->permille, CLAMP(llround(permille), 1, MILLI));
    }
}

struct gpu_need gpu_survey_finish(struct gpu_survey *survey, int64_t given_gpus)
{
    if (survey->has_doubt || (is_known(given_gpus) && survey->used_gpus != given_gpus))
        survey->need.permille = UNKNOWN;
    return survey->need;
}

static void survey_series(struct gpu_survey *survey, const job_series_t *series)
{
    g_autoptr(GArray) gpus = g_array_new(FALSE, FALSE, sizeof(struct watched_gpu));
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(struct load_span));

    for (size_t i = 0; i < series->gpus->len; i++) {
        const struct series_gpu *seen = series_gpu(series, i);
        const struct watched_gpu gpu = {
            .name = *seen->name ? seen->name : NULL,
            .total_bytes = seen->mem_total_bytes,
            .peak_bytes = seen->mem_peak_bytes,
            .mean_permille = (double)seen->busy_ms * MILLI / (double)MAX(series->timed_ms[METRIC_GPU], 1),
            .is_shared = seen->is_shared > 0,
        };
        g_array_append_val(gpus, gpu);
    }
    for (size_t i = 0; i < series->buckets->len; i++) {
        const struct bucket *bucket = series_bucket(series, i);
        const struct load_span span = { bucket->span_ms, (double)bucket->values[METRIC_GPU] };
        if (is_known(bucket->values[METRIC_GPU]))
            g_array_append_val(spans, span);
    }
    gpu_survey_add_node(survey, gpus, spans);
}

static bool covers(const job_series_t *series, int64_t elapsed_ms)
{
    const int64_t timed_ms = series->timed_ms[METRIC_GPU];
    /* Time in which the node had nothing of the job is timed too, but says nothing of its needs. */
    const int64_t seen_ms = MIN(timed_ms, series->last_ms - series->first_ms + series->interval_ms);

    return seen_ms >= GPU_JUDGED_AFTER_MS && seen_ms / FEWEST_GPU_SAMPLES >= series->interval_ms &&
           is_known(elapsed_ms) && (double)timed_ms >= GPU_COVERED_SHARE * (double)elapsed_ms;
}

bool gpu_need_take_series(struct gpu_need *need, const GPtrArray *series_list, int64_t gpus,
                          int64_t elapsed_ms)
{
    struct gpu_survey survey = { .need = NO_GPU_NEED };
    bool is_covered = true;

    for (size_t i = 0; i < series_list->len; i++) {
        const job_series_t *series = series_list->pdata[i];
        if (series->max_gpus == 0)
            continue;
        survey_series(&survey, series);
        is_covered &= covers(series, elapsed_ms);
    }
    struct gpu_need found = gpu_survey_finish(&survey, gpus);
    if (survey.used_gpus == 0)
        return false;
    if (!is_covered)
        found.permille =
            survey.has_doubt || need->permille <= 0 ? UNKNOWN : MAX(need->permille, found.permille);
    /* The scheduler samples at other moments, and for one GPU its peak means the same. */
    if (!is_covered || gpus == 1)
        found.mem_bytes = MAX(found.mem_bytes, need->mem_bytes);
    gpu_need_clear(need);
    *need = found;
    return is_covered;
}

/*
 * Slurm gives the most that any one task of a step had, summed over that task's GPUs. At worst all the tasks
 * of a node had as much, and on the same GPU. This returns how many those are.
 */
static int64_t tasks_on_node(const struct run *step)
{
    const bool is_script = g_strcmp0(step->step, "batch") == 0 || g_strcmp0(step->step, "extern") == 0;
    const int64_t tasks = is_script ? 1 : MIN(step->tasks, INT16_MAX);

    return tasks > 0 ? tasks - CLAMP(step->nodes, 1, tasks) + 1 : UNKNOWN;
}

static int64_t gpu_bytes_of(const struct run *step)
{
    return CLAMP(step->gpu_memory, 0, 1024 * GIB) * MAX(tasks_on_node(step), 0);
}

static int64_t gpu_percent_of(const struct run *step)
{
    return CLAMP(step->gpu_peak, 0, 100) * MAX(tasks_on_node(step), 0);
}

static bool has_used_gpus(const struct run *step)
{
    return step->gpu_memory > 0 || step->gpu_peak > 0;
}

struct gpu_need gpu_need_of_run(const struct run *run)
{
    bool steps_tell = false, is_whole = run_time(run) >= GPU_JUDGED_AFTER_MS;

    for (size_t i = 0; i < run->step_count; i++)
        steps_tell |= has_used_gpus(&run->steps[i]);
    if (!steps_tell && !has_used_gpus(run))
        return NO_GPU_NEED;

    const struct run *steps = steps_tell ? run->steps : run;
    const size_t count = steps_tell ? run->step_count : 1;
    for (const struct run *step = steps; step < steps + count; step++)
        if (has_used_gpus(step))
            is_whole &=
                is_known(tasks_on_node(step)) && is_known(step->gpu_memory) && is_known(step->gpu_peak);
    return (struct gpu_need){
        .device_bytes = UNKNOWN,
        .mem_bytes = MIN(steps_most_at_once(steps, count, gpu_bytes_of), LARGEST_READING),
        .permille = is_whole ? MIN(steps_most_at_once(steps, count, gpu_percent_of), 100) * 10 : UNKNOWN,
    };
}
