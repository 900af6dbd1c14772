/* Reads the accounts and users of `sacctmgr dump` as changes to projects. */
#pragma once

#include "features/projects/spreadsheet.h"

/* The caller sets `rows` and keeps owning it. */
typedef struct {
    GArray *rows;    /* struct sheet_row: where the rows go */
    bool has_limits; /* a line has had one of Slurm's own limits */
    char *cluster;   /* of the latest Cluster line */
    char *parent;    /* of the latest Parent line; NULL at the top of the tree */
} project_dump_t;

/* Frees and forgets the cluster and the parent. */
void project_dump_clear(project_dump_t *dump);

/*
 * Adds the rows that the line stands for, and overwrites the line as it does so. Clusters and accounts come
 * in lower case, as Slurm stores them. Fails with ERROR_INPUT if it is no line of a dump.
 */
MUST_CHECK bool project_dump_read_line(project_dump_t *dump, char *line, struct text_place place,
                                       GError **error);
