/* A picture as tables: a row for each node, GPU or busy process. */
#pragma once

#include "base/error.h"
#include "watch/job_view.h"

enum job_table {
    JOB_TABLE_NODES,
    JOB_TABLE_GPUS,
    JOB_TABLE_PROCESSES,
    JOB_TABLE_ADVICE,
    JOB_TABLE_HISTORY,
    JOB_TABLES
};

extern const char *const job_table_names[JOB_TABLES];

/* Ends with an empty one. */
const struct column *job_table_columns(enum job_table kind);

/*
 * Fills an empty table with the fields in the list, or with all. A job that was not probed, and each job of
 * an array or list, has one row among the nodes with the scheduler's figures. With no picture it only checks
 * the list.
 */
bool job_table_for_programs(table_t *table, const job_view_t *view, enum job_table kind, const char *fields,
                            GError **error);

/* The fields that matter most, under short headings, less those that no row has. */
table_t *job_table_for_people(const job_view_t *view, enum job_table kind);
