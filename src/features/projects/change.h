/* Changes one project, as `project set` and each line of `project import` do. */
#pragma once

#include "features/bank/bank.h"

/* Makes the project if it is new. `changes` has the options of `project set`. */
bool project_change(store_t *store, const char *name, const params_t *changes, GError **error);

/* Every change that can be made. */
extern const struct parameter project_parameters[];
