/*
 * Looks up Grid Engine's jobs. `qstat -g t` has a row for each slot, and `qstat -j` has the owner, the usage
 * and why a job waits.
 */
#pragma once

#include "schedulers/scheduler.h"

#define GRIDENGINE_NAME "gridengine"

/* Appends a struct job for each match that is still in the queue. */
MUST_CHECK bool gridengine_describe(const struct query *query, GPtrArray *jobs, GError **error);
