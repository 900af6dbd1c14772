/* The accounts and users of `sacctmgr dump`, as changes to projects. */
#pragma once

#include "features/projects/spreadsheet.h"

typedef struct {
    GArray *rows;    /* struct project_row */
    bool has_limits; /* it has seen one of Slurm's own */
    char *cluster, *parent;
} project_dump_t;

void project_dump_clear(project_dump_t *dump);

/* Adds the line's rows. Clusters and accounts come in lower case, as Slurm stores them. It changes the line.
 */
bool project_dump_read_line(project_dump_t *dump, char *line, struct text_place place, GError **error);
