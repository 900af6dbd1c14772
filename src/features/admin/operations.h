/* The operations on clusters, the store and who may use it. Each is declared beside its function. */
#pragma once

#include "api/operation.h"

extern const struct operation cluster_list_operation, cluster_set_operation, cluster_rename_operation;

/* All of them, ending with NULL. */
extern const struct operation *const admin_operations[];
