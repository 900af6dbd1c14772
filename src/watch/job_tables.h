/*
 * Turns a job's view into tables, with a row for each node, GPU, busy process, piece of advice, point in time
 * or group of like jobs.
 */
#pragma once

#include "base/error.h"
#include "watch/job_view.h"

enum job_table {
    JOB_TABLE_NODES,
    JOB_TABLE_GPUS,
    JOB_TABLE_PROCESSES,
    JOB_TABLE_ADVICE,
    JOB_TABLE_TIMELINE,
    JOB_TABLE_REQUESTS,
    JOB_TABLES
};

/* The values of --rows, in the order of the enum and ending with NULL. */
extern const char *const job_table_names[JOB_TABLES + 1];

/* Returns a table's columns, which are static and end with an empty one. */
const struct column *job_table_columns(enum job_table kind);

/*
 * Fills an empty table with the fields in the list, or with all if that is NULL. Among the nodes, a job that
 * was not probed has one row with the scheduler's figures, and so has each job of an array or list. If `view`
 * is NULL, it only checks the list.
 */
MUST_CHECK bool job_table_for_programs(table_t *table, const job_view_t *view, enum job_table kind,
                                       const char *fields, GError **error);

/*
 * Returns a table of the nodes, GPUs or processes with the fields that matter most, under short headings. It
 * leaves out fields that no row has. The caller frees it.
 */
table_t *job_table_for_people(const job_view_t *view, enum job_table kind);
