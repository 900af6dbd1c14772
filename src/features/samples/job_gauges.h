/* Finds what each running job uses now, for /metrics, summed over the nodes whose agents see it. */
#pragma once

#include "api/operation.h"

/*
 * Fills two empty tables. `clusters` gets a row for each cluster with its number of jobs, and `jobs` a row
 * for each job, the widest first, up to the config's metrics_jobs.
 */
void job_gauges_gather(const struct request *request, table_t *clusters, table_t *jobs);
