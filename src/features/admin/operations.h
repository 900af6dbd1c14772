/* The operations on clusters, the store and who may use it. Each is declared beside its function. */
#pragma once

#include "api/operation.h"

extern const struct operation cluster_list_operation, cluster_set_operation, cluster_rename_operation;
extern const struct operation metrics_operation, db_check_operation, db_rebuild_operation;
extern const struct operation whoami_operation, login_operation, logout_operation;
extern const struct operation token_create_operation, token_list_operation, token_revoke_operation;
extern const struct operation user_rename_operation, project_rename_operation, user_erase_operation;

/* All of them, ending with NULL. */
extern const struct operation *const admin_operations[];
