/* Decides which of a node's GPUs are the job's, and how much of their use is. */
#pragma once

#include "probe/gpu_device.h"
#include "probe/job_processes.h"

/*
 * Adds a struct gpu_sample to `gpus`, which then owns it, for each of `devices` that the job uses or was
 * given. A GPU that was given but cannot be identified gets a sample without a name.
 */
void gpus_attribute(const struct job_processes *job, const GArray *devices, GPtrArray *gpus);
