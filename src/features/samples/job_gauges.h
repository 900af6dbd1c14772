/* What each running job uses now, summed over the nodes whose agents see it. */
#pragma once

#include "api/operation.h"

/* A row for each cluster in `clusters`, and one for each of the widest jobs in `jobs`. */
void job_gauges_gather(const struct request *request, table_t *clusters, table_t *jobs);
