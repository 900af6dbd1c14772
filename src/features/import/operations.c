#include "features/import/operations.h"

const struct operation *const import_operations[] = {
    &import_operation, &import_part_operation, &import_list_operation, &import_undo_operation, NULL,
};
