#include "features/projects/operations.h"

const struct operation *const projects_operations[] = {
    &project_add_operation,  &project_set_operation,  &project_import_operation,
    &project_list_operation, &project_show_operation, NULL,
};
