/* The operations that import logs and take imports back. Each is declared beside its function. */
#pragma once

#include "api/operation.h"

extern const struct operation import_operation;
extern const struct operation import_part_operation;
extern const struct operation import_list_operation;
extern const struct operation import_undo_operation;

/* All of them, ending with NULL. */
extern const struct operation *const import_operations[];
