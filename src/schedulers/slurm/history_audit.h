/*
 * Slurm's history by the plain route, for `sync --verify`. It shares no query, parser or arithmetic with
 * history.c, so that a fault in those shows as a difference.
 */
#pragma once

#include "schedulers/scheduler.h"

/*
 * Returns the runs that ended in the window, each with its steps' CPU time and memory as its own, or NULL on
 * failure. The caller frees the batch.
 */
batch_t *slurm_audit(const struct history_request *request, struct span window, GError **error);
