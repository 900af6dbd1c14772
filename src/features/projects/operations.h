/* The operations on projects. Each is declared beside its function. */
#pragma once

#include "api/operation.h"

extern const struct operation project_add_operation, project_set_operation, project_import_operation;
extern const struct operation project_list_operation, project_show_operation;

/* All of them, ending with NULL. */
extern const struct operation *const projects_operations[];
