#include "features/procs/operations.h"

const struct operation *const procs_operations[] = { &procs_operation, NULL };
