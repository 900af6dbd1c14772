/*
 * Looks up the jobs of OpenPBS, PBS Pro and Torque, through the text of `qstat -f`, which all of them have.
 * PBS's JSON would serve only some, and it guesses types and passes on bytes that are not UTF-8.
 */
#pragma once

#include "schedulers/scheduler.h"

#define PBS_SCHEDULER_NAME "pbs"
#define TORQUE_SCHEDULER_NAME "torque"

/* Appends a struct job for each match that is still in the queue. */
MUST_CHECK bool pbs_describe(const struct query *query, GPtrArray *jobs, GError **error);

/* Does the same as pbs_describe(), but the jobs name Torque as their scheduler. */
MUST_CHECK bool torque_describe(const struct query *query, GPtrArray *jobs, GError **error);
