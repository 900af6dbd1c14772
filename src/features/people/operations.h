/* The operations on users' names, addresses and attributes. Each is declared beside its function. */
#pragma once

#include "api/operation.h"

extern const struct operation user_set_operation, user_import_operation;
extern const struct operation user_list_operation, user_show_operation;

/* All of them, ending with NULL. */
extern const struct operation *const people_operations[];
