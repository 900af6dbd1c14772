/* Changes one project, as `project set` and each row of `project import` do. */
#pragma once

#include "base/params.h"
#include "logs/text_lines.h"
#include "store/projects.h"

/* Every change that can be made. */
extern const struct parameter project_parameters[];

/*
 * Applies `changes`, which has any of project_parameters, and makes the project if it is new. If it fails,
 * some changes may have been written, so the caller must roll the transaction back.
 */
MUST_CHECK bool project_change(store_t *store, const char *name, const params_t *changes, GError **error);

/* What each reader of `project import` makes of a line of its file. */
struct project_row {
    struct text_place place; /* the file and line, for messages */
    params_t *changes;       /* "project", and options of `project set`; the array of rows owns them */
    bool is_from_dump;       /* it comes from `sacctmgr dump`, and not from a spreadsheet */
};
