#include "model/sample.h"

static void process_free(void *process)
{
    shape_free(&process_sample_shape, process);
}

static void gpu_free(void *gpu)
{
    shape_free(&gpu_sample_shape, gpu);
}

void sample_free(struct sample *sample)
{
    shape_free(&sample_shape, sample);
}

void frame_free(struct frame *frame)
{
    shape_free(&frame_shape, frame);
}

static const struct field process_fields[] = {
    { FIELD(process_sample, command, FIELD_TEXT) },
    { FIELD(process_sample, pid, FIELD_QUANTITY) },
    { FIELD(process_sample, threads, FIELD_QUANTITY) },
    { FIELD(process_sample, millicores, FIELD_QUANTITY) },
    { FIELD(process_sample, mem_bytes, FIELD_QUANTITY) },
    { 0 },
};

static const struct field gpu_fields[] = {
    { FIELD(gpu_sample, uuid, FIELD_TEXT) },
    { FIELD(gpu_sample, name, FIELD_TEXT) },
    { FIELD(gpu_sample, util_permille, FIELD_QUANTITY) },
    { FIELD(gpu_sample, mem_bytes, FIELD_QUANTITY) },
    { FIELD(gpu_sample, mem_total_bytes, FIELD_QUANTITY) },
    { FIELD(gpu_sample, milliwatts, FIELD_QUANTITY) },
    { FIELD(gpu_sample, processes, FIELD_QUANTITY) },
    { FIELD(gpu_sample, shared, FIELD_FLAG) },
    { 0 },
};

static const struct field sample_fields[] = {
    { FIELD(sample, source, FIELD_TEXT) },
    { FIELD(sample, route, FIELD_TEXT) },
    { FIELD(sample, problem, FIELD_TEXT) },
    { FIELD(sample, gpu_problem, FIELD_TEXT) },
    { FIELD(sample, millicores, FIELD_QUANTITY) },
    { FIELD(sample, cpu_ms, FIELD_QUANTITY) },
    { FIELD(sample, oldest_ms, FIELD_QUANTITY) },
    { FIELD(sample, stray_millicores, FIELD_QUANTITY) },
    { FIELD(sample, cpus, FIELD_QUANTITY) },
    { FIELD(sample, physical_cores, FIELD_QUANTITY) },
    { FIELD(sample, mem_bytes, FIELD_QUANTITY) },
    { FIELD(sample, cache_bytes, FIELD_QUANTITY) },
    { FIELD(sample, mapped_bytes, FIELD_QUANTITY) },
    { FIELD(sample, charged_peak_bytes, FIELD_QUANTITY) },
    { FIELD(sample, mem_limit_bytes, FIELD_QUANTITY) },
    { FIELD(sample, oom_kills, FIELD_QUANTITY) },
    { FIELD(sample, read_rate, FIELD_QUANTITY) },
    { FIELD(sample, write_rate, FIELD_QUANTITY) },
    { FIELD(sample, processes, FIELD_QUANTITY) },
    { FIELD(sample, busiest, FIELD_LIST), &process_sample_shape },
    { FIELD(sample, gpus, FIELD_LIST), &gpu_sample_shape },
    { 0 },
};

static const struct field frame_fields[] = {
    { FIELD(frame, time_ms, FIELD_QUANTITY) },
    { FIELD(frame, samples, FIELD_LIST), &sample_shape },
    { 0 },
};

const struct shape process_sample_shape = { .size = sizeof(struct process_sample),
                                            .free = process_free,
                                            .fields = process_fields };
const struct shape gpu_sample_shape = { .size = sizeof(struct gpu_sample),
                                        .free = gpu_free,
                                        .fields = gpu_fields };
const struct shape sample_shape = { .size = sizeof(struct sample),
                                    .free = (GDestroyNotify)sample_free,
                                    .fields = sample_fields };
const struct shape frame_shape = { .size = sizeof(struct frame),
                                   .free = (GDestroyNotify)frame_free,
                                   .fields = frame_fields };

static int64_t sum_over_gpus(const struct sample *sample, size_t offset)
{
    int64_t sum = UNKNOWN;

    for (size_t i = 0; i < sample->gpus->len; i++) {
        int64_t part = G_STRUCT_MEMBER(int64_t, sample->gpus->pdata[i], offset);
        if (!is_known(part))
            return UNKNOWN;
        sum = quantity_plus(sum, part);
    }
    return sum;
}

int64_t sample_gpu_permille(const struct sample *sample)
{
    int64_t sum = sum_over_gpus(sample, offsetof(struct gpu_sample, util_permille));

    return is_known(sum) ? sum / sample->gpus->len : UNKNOWN;
}

int64_t sample_gpu_mem_bytes(const struct sample *sample)
{
    return sum_over_gpus(sample, offsetof(struct gpu_sample, mem_bytes));
}
