#include "watch/gpu_fit.h"

#include <math.h>

/* Adds a node's GPUs to the survey, and returns for how long their load was known. */
static int64_t survey_node(struct gpu_survey *survey, const timeline_t *timeline, size_t index,
                           const struct sample *sample)
{
    const struct node_timeline *node = &timeline->nodes[index];
    const int64_t *times_ms = (const int64_t *)timeline->times_ms->data;
    g_autoptr(GArray) gpus = g_array_new(FALSE, FALSE, sizeof(struct watched_gpu));
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(struct load_span));
    int64_t sampled_ms = INT64_MAX;

    for (size_t i = 0; i < sample->gpus->len; i++) {
        const struct gpu_sample *seen = sample->gpus->pdata[i];
        const struct gpu_totals *totals = seen->uuid ? g_hash_table_lookup(node->gpus, seen->uuid) : NULL;
        if (!totals || totals->permille.weight <= 0)
            return 0;
        const struct watched_gpu gpu = {
            .name = seen->name,
            .total_bytes = seen->mem_total_bytes,
            .peak_bytes = totals->mem_peak_bytes,
            .mean_permille = totals->permille.sum / totals->permille.weight,
            .is_shared = seen->shared,
        };
        g_array_append_val(gpus, gpu);
        sampled_ms = MIN(sampled_ms, (int64_t)totals->permille.weight);
    }
    for (size_t i = 1; i < node->points->len; i++) {
        /* A point has the mean percentage of the node's GPUs. */
        const float percent = g_array_index(node->points, struct point, i).values[METRIC_GPU];
        const struct load_span span = { times_ms[i] - times_ms[i - 1], percent * 10.0 * gpus->len };
        if (!isnan(percent) && span.ms > 0)
            g_array_append_val(spans, span);
    }
    gpu_survey_add_node(survey, gpus, spans);
    return gpus->len > 0 && spans->len + 1 < FEWEST_GPU_SAMPLES ? 0 : sampled_ms;
}

static struct gpu_case case_of_samples(const timeline_t *timeline)
{
    const struct job *job = timeline->job;
    struct gpu_case judged = { .job = job,
                               .tasks = 1,
                               .elapsed_ms = job->elapsed_ms,
                               .longest_ms = job->elapsed_ms,
                               .sampled_ms = INT64_MAX };
    struct gpu_survey survey = { .need = NO_GPU_NEED };
    struct frame *frame = timeline_frame(timeline);

    for (size_t i = 0; i < job->allocations->len; i++) {
        const struct sample *sample = frame ? frame->samples->pdata[i] : timeline->nodes[i].from_agent;
        const int64_t sampled_ms = sample && sample->source ? survey_node(&survey, timeline, i, sample) : 0;
        judged.sampled_ms = MIN(judged.sampled_ms, sampled_ms);
    }
    frame_free(frame);
    survey.has_doubt |= judged.sampled_ms < GPU_JUDGED_AFTER_MS || job_is(job, JOB_SUSPENDED);
    if (job_has_ended(job)) {
        survey.has_doubt |= !job_is(job, JOB_COMPLETED) || !is_known(job->elapsed_ms) ||
                            (double)judged.sampled_ms < GPU_COVERED_SHARE * (double)job->elapsed_ms;
        judged.sampled_ms = UNKNOWN;
    }
    judged.need = gpu_survey_finish(&survey, job->gpus);
    return judged;
}

struct gpu_case gpu_fit_case(const timeline_t *timeline)
{
    if (!job_has_ended(timeline->job) || timeline->frames > 0)
        return case_of_samples(timeline);
    struct gpu_case judged = gpu_case_of_ended(&timeline->job, 1);
    judged.need.device = g_strdup(judged.need.device);
    return judged;
}

void gpu_fit_update(timeline_t *timeline, const struct endpoint *records, const char *cluster)
{
    if (timeline->gpu_offers || timeline->job->gpus <= 0)
        return;
    struct gpu_case judged = gpu_fit_case(timeline);
    timeline->gpu_offers = gpu_case_fetch_offers(&judged, records, cluster);
    gpu_need_clear(&judged.need);
}
