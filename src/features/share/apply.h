/*
 * The scheduler's half of `share apply`. It reads the queue, asks the store's half (plan.c) which priority
 * overrides to write, writes them, and reports back. It works the same whether that runs here or on a server.
 */
#pragma once

#include "client/endpoint.h"
#include "schedulers/scheduler.h"

/* The columns of "share-plan". It has a row for each job that has an override, or is to lose one. */
enum plan_cell {
    PLAN_HANDLE,    /* what the scheduler's priority control calls the job */
    PLAN_JOB,       /* its number */
    PLAN_LEVEL,     /* 0 if it is to lose its override */
    PLAN_VALUE,     /* what to write */
    PLAN_IS_CHANGE, /* 1 if the scheduler does not have that value yet */
    PLAN_CELLS,
};

struct apply_pass {
    struct endpoint endpoint; /* runs the store's half */
    const params_t *params;   /* "dry-run", "reset", "tz" and the share_parameters */
    const struct scheduler *scheduler;
    struct history_request history; /* with the cluster */

    /* share_apply() counts these. */
    int64_t waiting; /* jobs and tasks */
    int64_t placed;  /* those that have an override */
    int64_t changed; /* values that were written, or that a dry run would write */
    int64_t failed;  /* jobs that still wait, and whose value could not be written */
};

/* Makes one pass, and adds its notes to `result`. A dry run also fills that table with the order. */
MUST_CHECK bool share_apply(struct apply_pass *pass, table_t *result, GError **error);
