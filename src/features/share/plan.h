/* The store's half of `share apply`: which values to write, and that they were written. */
#pragma once

#include "api/operation.h"
#include "schedulers/history.h"

/* A row for each job that has a place, or is to lose one. */
enum plan_cell { PLAN_HANDLE, PLAN_JOB, PLAN_LEVEL, PLAN_VALUE, PLAN_IS_CHANGE, PLAN_CELLS };

/* It makes its own transactions. The parameters may say "dry-run" or "reset". `order` may be NULL. */
bool share_plan_queue(const struct request *request, const snapshot_t *queue,
                      const struct priority_control *control, table_t *result, table_t *order,
                      GError **error);

extern const struct parameter share_plan_parameters[];

/* The same for the parcel "runs". With "order", it gives that instead. */
bool share_plan(const struct request *request, table_t *result, GError **error);

bool share_record(const struct request *request, table_t *result, GError **error);
