#include "watch/timeline.h"

#include <math.h>
#include <string.h>

/* A longer gap between frames is a pause in the recording, of which a sample says nothing. */
#define LONGEST_SPAN_MS (HOUR * 1000)

static void begin(timeline_t *history, struct job *job)
{
    *history = (timeline_t){ job, .nodes = g_new0(struct node_history, job->allocations->len),
                             g_array_new(FALSE, FALSE, sizeof(int64_t)), .frames_per_point = 1 };
    for (size_t i = 0; i < job->allocations->len; i++) {
        history->nodes[i].points = g_array_new(FALSE, FALSE, sizeof(struct point));
        history->nodes[i].mem_peak_bytes = history->nodes[i].max_processes = UNKNOWN;
        history->nodes[i].gpus = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    }
}

static void forget(timeline_t *history)
{
    for (size_t i = 0; i < history->job->allocations->len; i++) {
        g_array_unref(history->nodes[i].points);
        g_hash_table_unref(history->nodes[i].gpus);
        sample_free(history->nodes[i].from_agent);
    }
    g_free(history->nodes);
    g_array_unref(history->times_ms);
    frame_free(history->latest);
    frame_free(history->last_busy);
    job_free(history->job);
}

timeline_t *timeline_new(struct job *job)
{
    timeline_t *history = g_new0(timeline_t, 1);

    begin(history, job);
    return history;
}

void timeline_free(timeline_t *history)
{
    if (history)
        forget(history);
    g_free(history);
}

bool timeline_set_job(timeline_t *history, struct job *job)
{
    bool has_moved = !job_same_placement(history->job, job);

    if (has_moved) {
        forget(history);
        begin(history, job);
    } else {
        job_free(history->job);
        history->job = job;
    }
    return has_moved;
}

static float scaled(int64_t quantity, float divisor)
{
    return is_known(quantity) ? (float)quantity / divisor : NAN;
}

/* Memory keeps its peaks; the rest is a mean, in which `earlier` stands for `weight` readings. */
static float merged(enum metric metric, float earlier, float weight, float later)
{
    if (isnan(earlier) || isnan(later) || metric_keeps_peak(metric))
        return fmaxf(earlier, later);
    return (earlier * weight + later) / (weight + 1);
}

static void add_to_points(struct node_history *node, const struct sample *sample, bool starts_point)
{
    struct point point = { {
        scaled(sample->millicores, MILLI),
        scaled(sample->mem_bytes, 1),
        scaled(sample->read_rate, 1),
        scaled(sample->write_rate, 1),
        scaled(sample_gpu_permille(sample), 10),
        scaled(sample_gpu_mem_bytes(sample), 1),
    } };

    if (starts_point) {
        g_array_append_val(node->points, point);
        memset(node->readings, 0, sizeof node->readings);
    }
    float *last = g_array_index(node->points, struct point, node->points->len - 1).values;
    for (enum metric metric = 0; metric < METRICS; metric++) {
        last[metric] = merged(metric, last[metric], (float)node->readings[metric], point.values[metric]);
        node->readings[metric] += !isnan(point.values[metric]);
    }
}

static void halve(timeline_t *history)
{
    for (size_t n = 0; n < history->job->allocations->len; n++) {
        struct point *points = (struct point *)history->nodes[n].points->data;
        for (size_t i = 0; i < MAX_POINTS / 2; i++)
            for (enum metric m = 0; m < METRICS; m++)
                points[i].values[m] = merged(m, points[2 * i].values[m], 1, points[2 * i + 1].values[m]);
        g_array_set_size(history->nodes[n].points, MAX_POINTS / 2);
    }
    for (size_t i = 0; i < MAX_POINTS / 2; i++)
        g_array_index(history->times_ms, int64_t, i) = g_array_index(history->times_ms, int64_t, 2 * i);
    g_array_set_size(history->times_ms, MAX_POINTS / 2);
    history->frames_per_point *= 2;
}

int64_t mean_of(struct mean mean)
{
    return mean.weight > 0 ? llround(mean.sum / mean.weight) : UNKNOWN;
}

static void add_to_mean(struct mean *mean, int64_t quantity, int64_t span_ms, int64_t quiet_ms)
{
    if (!is_known(quantity))
        return;
    mean->sum += (double)quantity * (double)span_ms;
    mean->weight += (double)(span_ms + quiet_ms);
}

static void add_to_totals(struct node_history *node, const struct sample *sample, int64_t span_ms,
                          int64_t quiet_ms)
{
    node->mem_peak_bytes = MAX(node->mem_peak_bytes, sample->mem_bytes);
    node->max_processes = MAX(node->max_processes, sample->processes);
    add_to_mean(&node->millicores, sample->millicores, span_ms, quiet_ms);
    add_to_mean(&node->read_rate, sample->read_rate, span_ms, quiet_ms);
    add_to_mean(&node->write_rate, sample->write_rate, span_ms, quiet_ms);
    for (size_t i = 0; i < sample->gpus->len; i++) {
        const struct gpu_sample *gpu = sample->gpus->pdata[i];
        if (!gpu->uuid)
            continue;
        struct gpu_history *past = g_hash_table_lookup(node->gpus, gpu->uuid);
        if (!past) {
            past = g_new(struct gpu_history, 1);
            *past = (struct gpu_history){ { 0 }, UNKNOWN, UNKNOWN };
            g_hash_table_insert(node->gpus, g_strdup(gpu->uuid), past);
        }
        add_to_mean(&past->permille, gpu->util_permille, span_ms, quiet_ms);
        past->mem_peak_bytes = MAX(past->mem_peak_bytes, gpu->mem_bytes);
        past->max_processes = MAX(past->max_processes, gpu->processes);
    }
}

bool frame_has_processes(const struct frame *frame)
{
    for (size_t i = 0; frame && i < frame->samples->len; i++)
        if (((const struct sample *)frame->samples->pdata[i])->processes > 0)
            return true;
    return false;
}

static void keep_frame(timeline_t *history, struct frame *frame)
{
    if (frame_has_processes(history->latest) || frame_has_processes(frame)) {
        frame_free(history->last_busy);
        history->last_busy = frame_has_processes(frame) ? NULL : g_steal_pointer(&history->latest);
    }
    frame_free(history->latest);
    history->latest = frame;
}

bool timeline_add(timeline_t *history, struct frame *frame)
{
    bool starts_point = history->frames % history->frames_per_point == 0;
    int64_t span_ms = history->latest ? frame->time_ms - history->latest->time_ms : 0;

    if (frame->samples->len != history->job->allocations->len || !is_known(frame->time_ms)) {
        frame_free(frame);
        return false;
    }
    if (starts_point && history->times_ms->len == MAX_POINTS)
        halve(history);
    if (starts_point)
        g_array_append_val(history->times_ms, frame->time_ms);
    if (span_ms < 0 || span_ms > LONGEST_SPAN_MS)
        span_ms = 0;
    bool is_quiet =
        !frame_has_processes(frame) && (history->last_busy || frame_has_processes(history->latest));
    for (size_t i = 0; i < frame->samples->len; i++) {
        add_to_points(&history->nodes[i], frame->samples->pdata[i], starts_point);
        if (!is_quiet)
            add_to_totals(&history->nodes[i], frame->samples->pdata[i], span_ms, history->quiet_ms);
    }
    history->quiet_ms = is_quiet ? history->quiet_ms + span_ms : 0;
    history->frames++;
    keep_frame(history, frame);
    return true;
}

bool history_is_summed_up(const timeline_t *history)
{
    return job_has_ended(history->job) || history->is_whole_replay;
}

static void take_mean(int64_t *quantity, struct mean mean)
{
    if (mean.weight > 0)
        *quantity = mean_of(mean);
}

static void sum_up(struct sample *sample, const struct node_history *past)
{
    take_mean(&sample->millicores, past->millicores);
    take_mean(&sample->read_rate, past->read_rate);
    take_mean(&sample->write_rate, past->write_rate);
    sample->mem_bytes = past->mem_peak_bytes;
    sample->processes = past->max_processes;
    for (size_t i = 0; i < sample->gpus->len; i++) {
        struct gpu_sample *gpu = sample->gpus->pdata[i];
        const struct gpu_history *seen = gpu->uuid ? g_hash_table_lookup(past->gpus, gpu->uuid) : NULL;
        if (seen) {
            take_mean(&gpu->util_permille, seen->permille);
            gpu->mem_bytes = seen->mem_peak_bytes;
            gpu->processes = seen->max_processes;
        } else if (g_hash_table_size(past->gpus) >= sample->gpus->len) {
            /* It is one of those that were known while the job's processes were on them. */
            gpu->util_permille = gpu->mem_bytes = gpu->processes = UNKNOWN;
        }
        gpu->milliwatts = UNKNOWN;
    }
}

struct frame *timeline_frame(const timeline_t *history)
{
    bool sums_up = history_is_summed_up(history);
    const struct frame *last = sums_up && history->last_busy ? history->last_busy : history->latest;
    struct frame *frame = last ? shape_copy(&frame_shape, last) : NULL;

    for (size_t i = 0; frame && i < frame->samples->len; i++) {
        const struct node_history *node = &history->nodes[i];
        if (((struct sample *)frame->samples->pdata[i])->source || !node->from_agent ||
            frame->time_ms > node->agent_until_ms)
            continue;
        sample_free(frame->samples->pdata[i]);
        frame->samples->pdata[i] = shape_copy(&sample_shape, node->from_agent);
    }
    for (size_t i = 0; frame && sums_up && i < frame->samples->len; i++)
        if (((struct sample *)frame->samples->pdata[i])->source)
            sum_up(frame->samples->pdata[i], &history->nodes[i]);
    return frame;
}
