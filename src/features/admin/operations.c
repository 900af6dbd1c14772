#include "features/admin/operations.h"

const struct operation *const admin_operations[] = {
    &cluster_list_operation,   &cluster_set_operation, &cluster_rename_operation, &user_rename_operation,
    &project_rename_operation, &user_erase_operation,  &metrics_operation,        &db_check_operation,
    &db_rebuild_operation,     &whoami_operation,      &login_operation,          &logout_operation,
    &token_create_operation,   &token_list_operation,  &token_revoke_operation,   NULL,
};
