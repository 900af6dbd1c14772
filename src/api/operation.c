#include "api/operation.h"

#include "api/naming.h"
#include "api/rerun.h"
#include "features/admin/access.h"
#include "features/admin/clusters.h"
#include "features/admin/db_upkeep.h"
#include "features/admin/metrics.h"
#include "features/bank/bank.h"
#include "features/import/import.h"
#include "features/procs/procs.h"
#include "features/report/jobs.h"
#include "features/report/report.h"
#include "features/report/run_record.h"
#include "features/samples/agent_operations.h"
#include "features/share/plan.h"
#include "features/share/share.h"
#include "features/sync/remote_sync.h"
#include "features/sync/verify.h"
#include "store/cluster_names.h"

#include <string.h>

static const struct parameter cluster_parameters[] = { { "cluster", "NAME", "the cluster" }, { 0 } };
static const struct parameter undo_parameters[] = { { "import", "N", "its number (default: the latest)" },
                                                    { 0 } };

const struct operation operations[] = {
    { "report", FOR_USERS, READS, report_run, report_describe_fields },
    { "jobs", FOR_USERS, READS, jobs_run, jobs_describe_fields },
    { "procs", FOR_USERS, READS, procs_run, procs_describe_fields },
    { "job-advice",
      FOR_USERS,
      READS,
      job_advice_run,
      .summary = "Say what a finished job could ask for next time",
      { job_advice_parameters } },
    { "job-history",
      FOR_USERS,
      READS,
      job_history_run,
      .summary = "Give what agents sampled of a job on its nodes",
      { job_history_parameters } },
    { "run-record",
      FOR_USERS,
      WRITES,
      run_record,
      .summary = "For `run`: store what a command of yours used",
      { run_record_parameters } },
    { "project-add", FOR_ADMINISTRATORS, WRITES, project_add },
    { "project-set", FOR_MANAGERS, WRITES, project_set },
    { "project-import", FOR_ADMINISTRATORS, WRITES, project_import },
    { "project-list", FOR_USERS, READS, project_list },
    { "project-show", FOR_USERS, READS, project_show },
    { "limit-set", FOR_ADMINISTRATORS, WRITES, limit_set },
    { "limit-list", FOR_USERS, READS, limit_list },
    { "rate-set", FOR_ADMINISTRATORS, WRITES, rate_set },
    { "rate-import", FOR_ADMINISTRATORS, WRITES, rate_import },
    { "rate-list", FOR_USERS, READS, rate_list },
    { "rate-check", FOR_USERS, READS, rate_check,
      .summary = "List the places where GPUs are in use but free" },
    { "balance", FOR_USERS, READS, bank_balance },
    { "admit", FOR_SUBMITTERS, READS, bank_admit },
    { "bank-quote", FOR_SUBMITTERS, READS, bank_admit },
    { "bank-deposit", FOR_ADMINISTRATORS, WRITES, bank_deposit },
    { "bank-withdraw", FOR_ADMINISTRATORS, WRITES, bank_withdraw },
    { "bank-transfer", FOR_ADMINISTRATORS, WRITES, bank_transfer },
    { "bank-recharge", FOR_ADMINISTRATORS, WRITES, bank_recharge },
    { "bank-deposits", FOR_USERS, READS, bank_deposits },
    { "bank-hold", FOR_SCHEDULERS, WRITES_IF_REFUSED, bank_hold },
    { "bank-charge", FOR_SCHEDULERS, WRITES, bank_charge },
    { "bank-refund", FOR_ADMINISTRATORS, WRITES, bank_refund },
    { "bank-reassign", FOR_ADMINISTRATORS, WRITES, bank_reassign },
    { "bank-statement", FOR_USERS, READS, bank_statement },
    { "bank-check", FOR_ADMINISTRATORS, READS, bank_check },
    { "queue-review",
      FOR_SCHEDULERS,
      WRITES,
      bank_review_queue,
      .summary = "Say which waiting jobs lack funds",
      { cluster_parameters } },
    { "share", FOR_USERS, READS, share_table },
    { "share-check", FOR_USERS, READS, share_check, .summary = "Say whether fair share could be in use" },
    { "share-why", FOR_USERS, READS, share_why },
    { "share-simulate", FOR_ADMINISTRATORS, READS, share_simulate },
    { "share-plan",
      FOR_CLUSTERS,
      WRITES_IN_BATCHES,
      share_plan,
      .summary = "For `share apply`: give a queue's jobs their places",
      { share_plan_parameters, share_parameters } },
    { "share-record",
      FOR_CLUSTERS,
      WRITES,
      share_record,
      .summary = "For `share apply`: note which places were written",
      { share_plan_parameters, cluster_parameters } },
    { "cluster-list", FOR_USERS, READS, cluster_list },
    { "cluster-set", FOR_ADMINISTRATORS, WRITES, cluster_set },
    { "cluster-rename", FOR_ADMINISTRATORS, WRITES, cluster_rename },
    { "import",
      FOR_CLUSTERS,
      WRITES_IN_BATCHES,
      remote_import,
      .summary = "For `import`: import the parts that have been sent",
      { upload_parameters } },
    { "import-part",
      FOR_CLUSTERS,
      WRITES_IN_BATCHES,
      remote_import_part,
      .summary = "For `import`: send one part",
      { upload_parameters } },
    { "import-list", FOR_ADMINISTRATORS, READS, import_list,
      .summary = "List the imports that the store holds" },
    { "import-undo",
      FOR_ADMINISTRATORS,
      WRITES,
      import_undo,
      .summary = "Take an import back",
      { undo_parameters } },
    { "sync-begin",
      FOR_CLUSTERS,
      WRITES_IN_BATCHES,
      remote_sync_begin,
      .summary = "For `sync`: say how far a cluster's history has been read",
      { remote_parameters } },
    { "sync-history",
      FOR_CLUSTERS,
      WRITES_IN_BATCHES,
      remote_sync_history,
      .summary = "For `sync`: store finished runs",
      { remote_parameters } },
    { "sync-verify",
      FOR_CLUSTERS,
      READS,
      verify_runs,
      .summary = "For `sync --verify`: compare a cluster's stored runs with its scheduler's",
      { verify_parameters } },
    { "sync-queue",
      FOR_CLUSTERS,
      WRITES_IN_BATCHES,
      remote_sync_queue,
      .summary = "For `sync`: store the queue, and say which jobs to hold",
      { remote_parameters } },
    { "agent-report",
      FOR_CLUSTERS,
      WRITES,
      agent_report,
      .summary = "For `agent`: apply a node's batches, each once",
      { agent_report_parameters } },
    { "agent-list", FOR_ADMINISTRATORS, READS, agent_list },
    { "agent-forget", FOR_ADMINISTRATORS, WRITES, agent_forget },
    { "metrics", FOR_MONITORS, READS, metrics_run, .summary = "List the series of /metrics" },
    { "db-check", FOR_ADMINISTRATORS, READS, db_check },
    { "db-rebuild", FOR_ADMINISTRATORS, WRITES, db_rebuild },
    { "whoami", FOR_ANY_IDENTITY, READS, access_whoami },
    { "login", FOR_USERS, WRITES, access_login },
    { "logout", FOR_USERS, WRITES, access_logout, .summary = "End this browser's session" },
    { "token-create", FOR_USERS, WRITES, token_create },
    { "token-list", FOR_USERS, READS, token_list },
    { "token-revoke", FOR_USERS, WRITES, token_revoke },
    { 0 },
};

const char *const permission_names[PERMISSIONS] = {
    [FOR_ANY_IDENTITY] = "anyone known",
    [FOR_USERS] = "users",
    [FOR_SUBMITTERS] = "users and clusters",
    [FOR_MANAGERS] = "managers",
    [FOR_SCHEDULERS] = "schedulers and clusters",
    [FOR_CLUSTERS] = "clusters",
    [FOR_MONITORS] = "monitors",
    [FOR_ADMINISTRATORS] = "administrators",
};

const struct operation *operation_named(const char *name)
{
    for (const struct operation *operation = operations; operation->name; operation++)
        if (strcmp(operation->name, name) == 0)
            return operation;
    return NULL;
}

static bool is_allowed(enum permission permission, const struct caller *caller)
{
    if (caller->is_administrator || permission == FOR_ANY_IDENTITY)
        return permission != FOR_NOBODY;
    if (caller->is_monitor)
        return permission == FOR_MONITORS;
    if (caller->cluster)
        return permission == FOR_SUBMITTERS || permission == FOR_SCHEDULERS || permission == FOR_CLUSTERS;
    return permission == FOR_USERS || permission == FOR_SUBMITTERS || permission == FOR_MANAGERS ||
           (permission == FOR_SCHEDULERS && caller->is_scheduler);
}

static bool check_permission(const struct operation *operation, const struct request *request, GError **error)
{
    const struct caller *caller = &request->caller;

    if (!is_allowed(operation->permission, caller) && (caller->cluster || caller->is_monitor))
        return fail(error, ERROR_FORBIDDEN, "this token is only for %s",
                    caller->cluster ? "a cluster's own work" : "/metrics");
    if (!is_allowed(operation->permission, caller))
        return fail(error, ERROR_FORBIDDEN, "that is only for %s%s", permission_names[operation->permission],
                    operation->permission == FOR_ADMINISTRATORS ? "" : ", and for administrators");
    return true;
}

/* Within a transaction, gives the request the stored names. The caller frees the parameters. */
static params_t *resolve_names(const struct operation *operation, struct request *request, GError **error)
{
    const char *own = request->caller.cluster, *named = params_get(request->params, "cluster");

    if (own && named && !cluster_names_agree(request->store, own, named)) {
        g_set_error(error, COREHOUR_ERROR, ERROR_FORBIDDEN,
                    "this token is for the cluster \"%s\" alone, not \"%s\"; sync takes --as-cluster", own,
                    named);
        return NULL;
    }
    params_t *params = naming_resolve(operation, request);
    request->params = params;
    request->caller.cluster = cluster_names_resolve(request->store, own);
    return params;
}

static bool try_once(const struct operation *operation, const struct request *asked, const rerun_t *rerun,
                     GError **error)
{
    struct request resolved = *asked, *request = &resolved;
    g_autoptr(GError) failure = NULL;

    const bool only_reads = operation->transaction == READS || operation->transaction == WRITES_IN_BATCHES;
    store_begin(request->store, only_reads ? BEGIN_READ : BEGIN_WRITE);
    g_autoptr(params_t) params = resolve_names(operation, request, &failure);
    if (params && operation->transaction == WRITES_IN_BATCHES)
        return store_commit(request->store, error) && operation->run(request, rerun->table, error);
    if (params && operation->run(request, rerun->table, &failure)) {
        rerun_check(rerun);
        return store_commit(request->store, error);
    }
    if (operation->transaction == WRITES_IF_REFUSED && error_is(failure, ERROR_REFUSED) &&
        !store_commit(request->store, error))
        return false;
    /* With a sound store, the request names what is not there or cannot be. */
    if (failure && error_is(failure, ERROR_FAILED))
        failure->code = ERROR_INPUT;
    /* If the store failed, that is the cause of whatever the operation then found. */
    if (store_check(request->store, error))
        g_propagate_error(error, g_steal_pointer(&failure));
    store_rollback(request->store);
    return false;
}

bool operation_call(const struct operation *operation, const struct request *request, table_t *result,
                    GError **error)
{
    rerun_t rerun;
    bool is_done;

    if (!check_permission(operation, request, error))
        return false;
    rerun_begin(&rerun, request->store, result);
    do
        is_done = try_once(operation, request, &rerun, error);
    while (rerun_is_due(&rerun, error));
    rerun_end(&rerun);
    return is_done;
}
