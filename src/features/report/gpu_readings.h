/*
 * An agent that cannot read its GPUs says nothing, whereas a Slurm that cannot says 0 of them all. A site may
 * begin to gather their use at any time, and only from some makers' GPUs. So Slurm is believed on a type of
 * GPU from the start of the first run on the cluster in which it found that type busy. All runs count for
 * that, whatever a report selects and whoever asks for it.
 */
#pragma once

#include "db/database.h"

#define NEVER_BELIEVED INT64_MAX

/*
 * Returns, by profile id, from when Slurm's readings of its GPUs are believed, or NEVER_BELIEVED. That is
 * settled only for the profiles that are true in `wanted`. The caller frees the array.
 */
int64_t *gpu_readings_believed_since(store_t *store, const bool *wanted);
