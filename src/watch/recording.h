/* A job's descriptions and frames in an append-only file, one JSON object a line. docs/job.md has the format.
 */
#pragma once

#include "base/error.h"
#include "watch/timeline.h"

typedef struct recording recording_t;

/* Creates the file, or continues it if it is a recording of the same job. */
recording_t *recording_open(const char *path, const struct job *job, GError **error);
void recording_close(recording_t *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(recording_t, recording_close)

bool recording_add_job(recording_t *recording, const struct job *job, GError **error);
bool recording_add_frame(recording_t *recording, const struct frame *frame, GError **error);

struct recording_damage {
    size_t lines, first_line; /* that could not be read */
};

/* Reads what was recorded before the instant `until`. */
timeline_t *recording_load(const char *path, int64_t until, struct recording_damage *damage, GError **error);
