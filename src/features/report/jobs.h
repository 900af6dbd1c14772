/* One row for each run and step. */
#pragma once

#include "api/operation.h"

/* It takes selection_parameters too. */
extern const struct parameter jobs_parameters[];

bool jobs_run(const struct request *request, table_t *result, GError **error);
void jobs_describe_fields(table_t *description);

extern const struct parameter job_advice_parameters[], job_history_parameters[];
bool job_advice_run(const struct request *request, table_t *result, GError **error);

/* What agents sampled of one run. */
bool job_history_run(const struct request *request, table_t *result, GError **error);
