/* Figures that cannot be true, and records that do not tell the whole story. */
#pragma once

#include "model/run.h"

/* The CPU time of a run with its steps, in milliseconds. UNKNOWN if it was not measured or cannot be true. */
int64_t doubt_credible_cpu(const struct run *run);

/* The same for its peak memory, in bytes. */
int64_t doubt_credible_peak(const struct run *run);

/* What someone who imports the run has to be told, as the rest of "job 12 ...". NULL if nothing. */
const char *doubt_describe(const struct run *run);
