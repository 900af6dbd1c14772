#include "ops/operation.h"

#include "ops/bank.h"
#include "ops/clusters.h"
#include "ops/import.h"
#include "ops/jobs.h"
#include "ops/report.h"
#include "ops/share.h"

#include <string.h>

static const struct operation operations[] = {
    { "report", FOR_ANYONE, READS, report_run, report_describe_fields },
    { "jobs", FOR_ANYONE, READS, jobs_run, jobs_describe_fields },
    { "project-add", FOR_ADMINISTRATORS, WRITES, project_add },
    { "project-set", FOR_ADMINISTRATORS, WRITES, project_set },
    { "project-import", FOR_ADMINISTRATORS, WRITES, project_import },
    { "project-list", FOR_ANYONE, READS, project_list },
    { "project-show", FOR_ANYONE, READS, project_show },
    { "limit-set", FOR_ADMINISTRATORS, WRITES, limit_set },
    { "limit-list", FOR_ANYONE, READS, limit_list },
    { "rate-set", FOR_ADMINISTRATORS, WRITES, rate_set },
    { "rate-import", FOR_ADMINISTRATORS, WRITES, rate_import },
    { "rate-list", FOR_ANYONE, READS, rate_list },
    { "rate-check", FOR_ANYONE, READS, rate_check },
    { "balance", FOR_ANYONE, READS, bank_balance },
    { "admit", FOR_ANYONE, READS, bank_admit },
    { "bank-quote", FOR_ANYONE, READS, bank_admit },
    { "bank-deposit", FOR_ADMINISTRATORS, WRITES, bank_deposit },
    { "bank-withdraw", FOR_ADMINISTRATORS, WRITES, bank_withdraw },
    { "bank-transfer", FOR_ADMINISTRATORS, WRITES, bank_transfer },
    { "bank-recharge", FOR_ADMINISTRATORS, WRITES, bank_recharge },
    { "bank-deposits", FOR_ANYONE, READS, bank_deposits },
    { "bank-hold", FOR_SCHEDULERS, WRITES, bank_hold },
    { "bank-charge", FOR_SCHEDULERS, WRITES, bank_charge },
    { "bank-refund", FOR_ADMINISTRATORS, WRITES, bank_refund },
    { "bank-reassign", FOR_ADMINISTRATORS, WRITES, bank_reassign },
    { "bank-statement", FOR_ANYONE, READS, bank_statement },
    { "bank-check", FOR_ADMINISTRATORS, READS, bank_check },
    { "queue-review", FOR_SCHEDULERS, WRITES, bank_review_queue },
    { "share", FOR_ANYONE, READS, share_table },
    { "share-check", FOR_ANYONE, READS, share_check },
    { "share-why", FOR_ANYONE, READS, share_why },
    { "share-simulate", FOR_ADMINISTRATORS, READS, share_simulate },
    { "cluster-list", FOR_ANYONE, READS, cluster_list },
    { "cluster-set", FOR_ADMINISTRATORS, WRITES, cluster_set },
    { "cluster-rename", FOR_ADMINISTRATORS, WRITES, cluster_rename },
    { "import", FOR_ADMINISTRATORS, WRITES_IN_BATCHES, import_run },
    { "import-list", FOR_ADMINISTRATORS, READS, import_list },
    { "import-undo", FOR_ADMINISTRATORS, WRITES, import_undo },
};

const struct operation *operation_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (strcmp(operations[i].name, name) == 0)
            return &operations[i];
    return NULL;
}

bool operation_call(const struct operation *operation, const struct request *request, table_t *result,
                    GError **error)
{
    const struct caller *caller = &request->caller;

    if (operation->permission > (caller->is_administrator ? FOR_ADMINISTRATORS
                                 : caller->is_scheduler   ? FOR_SCHEDULERS
                                                          : FOR_ANYONE))
        return fail(error, ERROR_FORBIDDEN, "only an administrator may run %s", operation->name);
    if (operation->transaction == WRITES_IN_BATCHES)
        return operation->run(request, result, error);

    g_autoptr(GError) failure = NULL;
    store_begin(request->store, operation->transaction == WRITES ? BEGIN_WRITE : BEGIN_READ);
    if (operation->run(request, result, &failure))
        return store_commit(request->store, error);
    /* If the store failed, that is the cause of whatever the operation then found. */
    if (store_check(request->store, error))
        g_propagate_error(error, g_steal_pointer(&failure));
    store_rollback(request->store);
    return false;
}
