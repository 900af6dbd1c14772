/* Usage, summed by any dimensions. */
#pragma once

#include "api/operation.h"

/* It takes selection_parameters too. */
extern const struct parameter report_parameters[];

bool report_run(const struct request *request, table_t *result, GError **error);
void report_describe_fields(table_t *description);
