/* The operations of fair share. */
#pragma once

#include "api/operation.h"

/* --cluster, --capacity, --half-life, --horizon, --floor, --by and --share */
extern const struct parameter share_parameters[];

bool share_table(const struct request *request, table_t *result, GError **error);
bool share_why(const struct request *request, table_t *result, GError **error);

/* With the parameter "history", the last column has each row's cores over time, for charts. */
bool share_simulate(const struct request *request, table_t *result, GError **error);

/* One row if the store has shares, a queue or an applied order; else none. */
bool share_check(const struct request *request, table_t *result, GError **error);
