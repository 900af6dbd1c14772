/*
 * An agent that cannot read its GPUs says nothing, whereas a Slurm that cannot says 0 of them all. So a
 * cluster's Slurm is believed only if it has found some GPU busy. All of the cluster's runs count for that,
 * whatever a report selects and whoever asks for it.
 */
#pragma once

#include "db/database.h"

/*
 * Returns, by profile id, whether Slurm's readings of its GPUs can be believed. That is settled only for the
 * profiles that are true in `wanted`. The caller frees the array.
 */
bool *gpu_readings_believed(store_t *store, const bool *wanted);
