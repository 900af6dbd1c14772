/* Keeps a scheduler's dump from overwriting, or giving away, what was decided in corehour. */
#pragma once

#include "features/projects/spreadsheet.h"

/*
 * Takes out of `rows` (struct sheet_row) the accounts that only share their name with a manager's project,
 * and those below them. Of an account that `project apply` made, it drops what Slurm filled in by itself.
 */
void dump_rows_sift(store_t *store, GArray *rows, table_t *notes);
