#include "features/procs/operations.h"

#include "features/procs/procs.h"

const struct operation *const procs_operations[] = {
    &(const struct operation){ "procs", FOR_USERS, READS, procs_run, procs_describe_fields },
    NULL,
};
