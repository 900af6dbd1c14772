/* Finds the jobs of a workflow in a store or on a server. */
#pragma once

#include "client/endpoint.h"

/* The parameters that choose a workflow's jobs, apart from "until", "cluster" and "tz". */
extern const struct parameter workflow_parameters[];

/*
 * Appends to a job list the last attempt of each job that those parameters choose and the caller may see,
 * with what is known of its GPUs. It appends the
 * store's notes to `notes`, an array that frees its texts.
 */
MUST_CHECK bool workflow_jobs_fetch(const struct endpoint *records, const params_t *params, GPtrArray *jobs,
                                    GPtrArray *notes, GError **error);
