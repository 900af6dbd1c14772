/*
 * Looks up LSF's jobs, through `bjobs -o -json`. What its memory and GPU requests mean (per slot, host or
 * job, and in which unit) depends on the site's settings, so those are left to what the probe finds on the
 * nodes.
 */
#pragma once

#include "schedulers/scheduler.h"

#define LSF_NAME "lsf"

/* Appends a struct job for each match that is still in the queue. */
MUST_CHECK bool lsf_describe(const struct query *query, GPtrArray *jobs, GError **error);
