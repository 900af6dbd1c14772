/* The site's figures as a monitoring system takes them. */
#pragma once

#include "api/operation.h"

enum metric_cell {
    METRIC_NAME,
    METRIC_CLUSTER,
    METRIC_PROJECT,
    METRIC_STATE,
    METRIC_JOB,
    METRIC_USER,
    METRIC_VALUE
};

/* A row for each series, those of one name together. */
bool metrics_run(const struct request *request, table_t *result, GError **error);

/* What a name means. */
const char *metrics_help(const char *name);
