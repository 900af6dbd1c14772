/* The tables of advice that `corehour job` and the operation `job-advice` share. */
#pragma once

#include "base/table.h"

/* These lists end with an empty column. */
extern const struct column advice_columns[], request_columns[];

/* Adds a row for each struct advice about one job. */
void add_advice_rows(table_t *table, const GPtrArray *advice, const char *job_id);

/* Adds a row for each piece of advice of each struct job_group. */
void add_group_advice_rows(table_t *table, const GPtrArray *groups);

/* Adds a row for each struct job_group. */
void add_request_rows(table_t *table, const GPtrArray *groups);
