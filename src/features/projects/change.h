/* Changes one project, as `project set` and each row of `project import` do. */
#pragma once

#include "base/params.h"
#include "base/table.h"
#include "store/projects.h"

/* Every change that can be made. */
extern const struct parameter project_parameters[];

/*
 * Applies `changes`, which has any of project_parameters, and makes the project if it is new. If it fails,
 * some changes may have been written, so the caller must roll the transaction back. Users and the
 * parent may be given by former names.
 */
MUST_CHECK bool project_change(store_t *store, const char *name, const params_t *changes, table_t *notes,
                               GError **error);

/* Fails with ERROR_USAGE unless the text can be the name of a "project" or a "user", as `what` says. */
MUST_CHECK bool check_holder_name(const char *name, const char *what, GError **error);
