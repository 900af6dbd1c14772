#include "features/people/operations.h"

const struct operation *const people_operations[] = {
    &user_set_operation, &user_import_operation, &user_list_operation, &user_show_operation, NULL,
};
