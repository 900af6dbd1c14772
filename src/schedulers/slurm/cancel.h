/* Slurm's part of CAN_CANCEL_JOBS; schedulers/scheduler.h describes the functions. */
#pragma once

#include "base/error.h"
#include "model/snapshot.h"

GHashTable *slurm_list_batch_jobs(GError **error);
MUST_CHECK bool slurm_cancel(const struct queued *job, GError **error);
