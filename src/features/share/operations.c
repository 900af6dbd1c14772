#include "features/share/operations.h"

#include "features/share/plan.h"
#include "features/share/share.h"

const struct operation *const share_operations[] = {
    &(const struct operation){ "share", FOR_USERS, READS, share_table },
    &(const struct operation){ "share-check", FOR_USERS, READS, share_check,
                               .summary = "Say whether fair share could be in use" },
    &(const struct operation){ "share-why", FOR_USERS, READS, share_why },
    &(const struct operation){ "share-simulate", FOR_ADMINISTRATORS, READS, share_simulate },
    &(const struct operation){ "share-plan",
                               FOR_CLUSTERS,
                               WRITES_IN_BATCHES,
                               share_plan,
                               .summary = "For `share apply`: give a queue's jobs their places",
                               { share_plan_parameters, share_parameters } },
    &(const struct operation){ "share-record",
                               FOR_CLUSTERS,
                               WRITES,
                               share_record,
                               .summary = "For `share apply`: note which places were written",
                               { share_plan_parameters, PARAMETERS({ "cluster", "NAME", "the cluster" }) } },
    NULL,
};
