/* The parts of `summary`. Each is one question to `report`, which is asked of both periods. */
#pragma once

#include "api/operation.h"

struct section {
    const char *name;
    const char *by;      /* its dimension or unit of time; NULL for the total */
    const char *figures; /* fields of `report`, with commas between */
    const char *others;  /* if --top limits it, the section that has the sum of the rest */
    const char *sort;    /* what ranks its rows, if not core time */
    bool is_top_of_tree; /* its rows are the projects that have no parent, each with those below it */
};

/* The headline figures. Waits are apart, since a member sees a project's totals but only their own waits. */
extern const struct section total_section, queue_section;

/*
 * Returns the sections (struct section) that divide the total by something other than time, or NULL if
 * --department is wrong. Their texts last until the transaction ends. The caller frees the array.
 */
GArray *summary_sections(const struct request *request, GError **error);
