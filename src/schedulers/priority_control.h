/* The number by which an administrator orders a scheduler's waiting jobs. The highest starts first. */
#pragma once

#include "base/error.h"
#include "model/snapshot.h"

struct priority_control_setting {
    const char *handle; /* as the control's handle() gives it */
    int64_t value;
};

struct priority_control {
    int64_t levels, step;     /* its values are step, 2 × step and so on, up to levels × step */
    size_t batch;             /* the most settings for one call of set() */
    bool batches_only_equals; /* the settings of one call must all have the same value */
    bool sets_whole_arrays;   /* an array's tasks cannot be given different values */

    /*
     * Returns what set() calls a job, or that task of it. `queued_as` is its handle in the queue, or NULL.
     * The caller frees the result.
     */
    char *(*handle)(const struct run *run, int64_t task, const char *queued_as);

    /* Gives the jobs their values. On failure, any of them may have been set. */
    bool (*set)(const struct priority_control_setting *settings, size_t count, GError **error);

    /* Appends a sentence for each of the scheduler's settings that would spoil the order. */
    bool (*check)(GPtrArray *warnings, GError **error);
};

/*
 * Returns a table from the control's handle to whether that job or task waits, for the queue's jobs whose
 * numbers are in the set `numbers` (of int64_t). The caller frees the table.
 */
GHashTable *snapshot_handles(const snapshot_t *snapshot, const struct priority_control *control,
                             GHashTable *numbers);

/* Appends a newly allocated sentence to the warnings. */
void priority_control_warn(GPtrArray *warnings, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Runs `command option prefixVALUE job...` for settings that all have the same value, and returns true if it
 * succeeds. The option may be NULL.
 */
MUST_CHECK bool priority_control_run(const char *command, const char *option, const char *prefix,
                                     const struct priority_control_setting *settings, size_t count,
                                     GError **error);

/* Serves as handle() where a job is called 12 and a task 12[3]. The caller frees the result. */
char *priority_control_bracketed_handle(const struct run *run, int64_t task, const char *queued_as);
