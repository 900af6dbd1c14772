/* Figures that cannot be true, and records that do not tell the whole story. */
#pragma once

#include "model/run.h"

/* Returns the CPU milliseconds of a run with its steps, or UNKNOWN if not measured or impossible. */
int64_t doubt_credible_cpu(const struct run *run);

/* Returns its peak memory in bytes, or UNKNOWN likewise. */
int64_t doubt_credible_peak(const struct run *run);

/*
 * Returns what someone who imports the run has to be told, as a constant text that goes on from "job 12".
 * Returns NULL if there is nothing to tell.
 */
const char *doubt_describe(const struct run *run);
