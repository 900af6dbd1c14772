/* Finds the project that a run is billed to. */
#include "features/bank/billing.h"
#include "store/cluster_names.h"
#include "store/projects.h"

/* A hook does not say which scheduler it serves, so the cluster's records decide, and without any it is
 * Slurm. */
static bool ignores_case(const struct run *run, store_t *store)
{
    int64_t scheduler =
        is_known(run->scheduler) ? run->scheduler : cluster_names_scheduler(store, run->cluster);

    return !is_known(scheduler) || scheduler == SCHEDULER_SLURM || scheduler == SCHEDULER_OLD_SLURM;
}

const char *project_of(const struct run *run, const config_t *config, store_t *store)
{
    if (run->scheduler == SCHEDULER_NONE)
        return NULL;
    if (run->billed)
        return run->billed;
    bool by_wckey = config && run->scheduler == SCHEDULER_SLURM && run->cluster &&
                    g_strcmp0(config_get_for_cluster(config, run->cluster, "project_from"), "wckey") == 0;
    const char *named = by_wckey ? run->wckey : run->project ? run->project : run->account;

    if (named) {
        const struct project *project = ignores_case(run, store) ? projects_find(store, named) : NULL;
        return project ? project->name : named;
    }
    named = run->user ? projects_default(store, run->user, run->cluster) : NULL;
    return named || !projects_get(store, run->group) ? named : run->group;
}
