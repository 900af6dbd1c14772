#include "features/projects/operations.h"

#include "features/bank/bank.h"

const struct operation *const projects_operations[] = {
    &(const struct operation){ "project-add", FOR_ADMINISTRATORS, WRITES, project_add },
    &(const struct operation){ "project-set", FOR_MANAGERS, WRITES, project_set },
    &(const struct operation){ "project-import", FOR_ADMINISTRATORS, WRITES, project_import },
    &(const struct operation){ "project-list", FOR_USERS, READS, project_list },
    &(const struct operation){ "project-show", FOR_USERS, READS, project_show },
    &(const struct operation){ "limit-set", FOR_ADMINISTRATORS, WRITES, limit_set },
    &(const struct operation){ "limit-list", FOR_USERS, READS, limit_list },
    NULL,
};
