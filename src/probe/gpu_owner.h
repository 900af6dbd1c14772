/* Which of a node's GPUs are the job's, and how much of their use. */
#pragma once

#include "probe/gpu_device.h"
#include "probe/job_processes.h"

/* Adds a struct gpu_sample to `gpus` for each GPU that the job uses or was given. */
void gpus_attribute(const struct job_processes *job_processes, const GArray *devices, GPtrArray *gpus);
