/* What the steps of a run can have held together. Logs give only each step's own peak. */
#pragma once

#include "model/run.h"

/* Returns what a step held at most. A figure that is not above zero counts as nothing. */
typedef int64_t (*step_amount_fn)(const struct run *step);

/*
 * Returns the greatest sum over steps that ran at the same time, as if their peaks had come together. A step
 * with no times overlaps every other.
 */
int64_t steps_most_at_once(const struct run *steps, size_t count, step_amount_fn amount_of);

/* Returns the most memory that a run with its steps can have held, or UNKNOWN if its peak is. */
int64_t run_memory_ceiling(const struct run *run);
