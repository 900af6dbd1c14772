/* What each reader of `project import` makes of its file: a list of changes to projects. */
#pragma once

#include "base/params.h"
#include "logs/text_lines.h"

struct project_row {
    struct text_place place; /* the file and line, for messages */
    params_t *changes;       /* "project", and options of `project set`; the array of rows owns them */
    bool is_from_dump;       /* it comes from `sacctmgr dump`, and not from a spreadsheet */
};
