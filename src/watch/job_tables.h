/* A picture as tables: a row for each node, GPU or busy process. */
#pragma once

#include "base/error.h"
#include "watch/job_view.h"

enum sheet { SHEET_NODES, SHEET_GPUS, SHEET_PROCESSES, SHEET_ADVICE, SHEET_HISTORY, SHEETS };

extern const char *const sheet_names[SHEETS];

/* Ends with an empty one. */
const struct column *sheet_columns(enum sheet sheet);

/*
 * Fills an empty table with the fields in the list, or with all. A job that was not probed, and each job of
 * an array or list, has one row among the nodes with the scheduler's figures. With no picture it only checks
 * the list.
 */
bool sheet_for_programs(table_t *table, const picture_t *picture, enum sheet sheet, const char *fields,
                        GError **error);

/* The fields that matter most, under short headings, less those that no row has. */
table_t *sheet_for_people(const picture_t *picture, enum sheet sheet);
