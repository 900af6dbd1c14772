/* Joins two records of one run. The result is the same in any order, and however often one is repeated. */
#pragma once

#include "model/run.h"

/*
 * Joins `other` into `into`, but for the steps. Each field takes the value that is least in doubt, and texts
 * are borrowed. Returns the name of a billed field in which the two flatly disagree, or NULL.
 */
const char *merge_run(struct run *into, const struct run *other);

/* Forgets the usage, owner and pricing fields of `record` that `stored` lacks. Returns true if it had any. */
bool merge_withhold_additions(struct run *record, const struct run *stored);

/*
 * Sorts an array of steps into listing order and joins those that are the same step. Steps of several
 * attempts of a job may share a name, so `of_one_run` must be false for those.
 */
void merge_steps(GArray *steps, bool of_one_run);
