/* The number by which an administrator orders a scheduler's waiting jobs. The highest starts first. */
#pragma once

#include "base/error.h"
#include "model/run.h"

struct priority_control_setting {
    const char *handle;
    int64_t value;
};

struct priority_control {
    int64_t levels, step; /* its values are step, 2 × step and so on */
    size_t batch;         /* the most settings for one call */
    bool batches_only_equals;
    bool sets_whole_arrays;

    /* What set() calls a job, or that task of it. `queued_as` is its handle in the queue. */
    char *(*handle)(const struct run *run, int64_t task, const char *queued_as);

    /* On failure, any of them may have been set. */
    bool (*set)(const struct priority_control_setting *settings, size_t count, GError **error);

    /* Appends a sentence for each of the scheduler's settings that would spoil the order. */
    bool (*check)(GPtrArray *warnings, GError **error);
};

extern const struct priority_control slurm_priority_control, gridengine_priority_control,
    pbs_priority_control, maui_priority_control, lsf_priority_control;

void priority_control_warn(GPtrArray *warnings, const char *format, ...) G_GNUC_PRINTF(2, 3);
