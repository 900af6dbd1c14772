/*
 * A recording keeps a job's descriptions and frames in an append-only file, one JSON object a line.
 * docs/job.md has the format.
 */
#pragma once

#include "base/error.h"
#include "watch/timeline.h"

typedef struct recording recording_t;

/*
 * Creates the file, or continues it if it is a recording of the same job, and appends the job's description.
 * Returns NULL on failure. recording_close() unlocks the file and frees the result.
 */
recording_t *recording_open(const char *path, const struct job *job, GError **error);
void recording_close(recording_t *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(recording_t, recording_close)

/* Appends a newer description of the job. Returns false if it cannot be written. */
bool recording_add_job(recording_t *recording, const struct job *job, GError **error);

/* Appends a frame. Returns false if it cannot be written. */
bool recording_add_frame(recording_t *recording, const struct frame *frame, GError **error);

/* The lines that could not be read. */
struct recording_damage {
    size_t lines;      /* how many */
    size_t first_line; /* counted from 1 */
};

/*
 * Returns the timeline of what was recorded before the instant `until`, or NULL on failure. Damaged lines are
 * left out, and counted in `damage`, which starts as zeros. The caller frees the timeline.
 */
timeline_t *recording_load(const char *path, int64_t until, struct recording_damage *damage, GError **error);
