#include "features/admin/operations.h"

#include "features/admin/access.h"
#include "features/admin/db_upkeep.h"
#include "features/admin/metrics.h"

const struct operation *const admin_operations[] = {
    &cluster_list_operation,
    &cluster_set_operation,
    &cluster_rename_operation,
    &(const struct operation){ "metrics", FOR_MONITORS, READS, metrics_run,
                               .summary = "List the series of /metrics" },
    &(const struct operation){ "db-check", FOR_ADMINISTRATORS, READS, db_check },
    &(const struct operation){ "db-rebuild", FOR_ADMINISTRATORS, WRITES, db_rebuild },
    &(const struct operation){ "whoami", FOR_ANY_IDENTITY, READS, access_whoami },
    &(const struct operation){ "login", FOR_USERS, WRITES, access_login },
    &(const struct operation){ "logout", FOR_USERS, WRITES, access_logout,
                               .summary = "End this browser's session" },
    &(const struct operation){ "token-create", FOR_USERS, WRITES, token_create },
    &(const struct operation){ "token-list", FOR_USERS, READS, token_list },
    &(const struct operation){ "token-revoke", FOR_USERS, WRITES, token_revoke },
    NULL,
};
