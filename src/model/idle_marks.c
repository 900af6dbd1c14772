#include "model/idle_marks.h"

static bool is_below(int64_t value, int64_t bound)
{
    return is_known(value) && value < bound;
}

/*
 * Under MPS, or in a container that a daemon has started, a job's work is done by a process outside the job.
 * Its GPU then seems to be shared or cannot be found, so the figure of such a GPU proves nothing.
 */
static bool has_no_gpu_work(const struct sample *sample)
{
    for (size_t i = 0; i < sample->gpus->len; i++) {
        const struct gpu_sample *gpu = sample->gpus->pdata[i];
        if (gpu->util_permille != 0 || gpu->shared || !gpu->uuid || !*gpu->uuid)
            return false;
    }
    return !sample->gpu_problem;
}

void idle_marks_add(struct idle_marks *marks, const struct sample *sample, struct sample_step step)
{
    const bool spares_gpus = has_no_gpu_work(sample) && !step.has_moved_gpu_memory;
    const bool is_idle[IDLE_PARTS] = {
        [IDLE_GPUS] = spares_gpus && sample->gpus->len > 0,
        [IDLE_CORES] = spares_gpus && is_below(step.millicores, WORKING_MILLICORES) &&
                       is_below(sample->read_rate, WORKING_BYTES_A_SECOND) &&
                       is_below(sample->write_rate, WORKING_BYTES_A_SECOND),
    };

    if (!step.is_unbroken || marks->gpus != sample->gpus->len)
        *marks = NO_IDLE_MARKS;
    marks->gpus = sample->gpus->len;
    for (enum idle_part part = 0; part < IDLE_PARTS; part++) {
        if (!is_idle[part])
            marks->since_ms[part] = UNKNOWN;
        else if (!is_known(marks->since_ms[part]))
            marks->since_ms[part] = step.time_ms;
    }
}
