#include "features/projects/project_of.h"

#include "store/cluster_names.h"
#include "store/projects.h"
#include "store/renames.h"

/*
 * Only Slurm ignores the case of accounts. A hook does not say which scheduler it serves, so the cluster's
 * records decide, and without any the scheduler is taken to be Slurm.
 */
static bool ignores_case(const struct run *run, store_t *store)
{
    int64_t scheduler =
        is_known(run->scheduler) ? run->scheduler : cluster_names_scheduler(store, run->cluster);

    return !is_known(scheduler) || scheduler == SCHEDULER_SLURM || scheduler == SCHEDULER_OLD_SLURM;
}

static bool goes_by_wckey(const struct run *run, const config_t *config)
{
    return config && run->scheduler == SCHEDULER_SLURM && run->cluster &&
           g_strcmp0(config_get_for_cluster(config, run->cluster, "project_from"), "wckey") == 0;
}

const char *project_named_by(const struct run *run, const config_t *config, store_t *store)
{
    const char *named = run->project ? run->project : run->account;

    if (goes_by_wckey(run, config))
        named = run->wckey;
    if (!named || run->scheduler == SCHEDULER_NONE)
        return NULL;
    const struct project *project = ignores_case(run, store) ? projects_find(store, named) : NULL;
    return project ? project->name : named;
}

/* A freed name still counts here until a project takes it, since the group is the same as ever. */
const char *project_of_group(store_t *store, const char *group)
{
    const struct project *project = projects_get(store, group);

    if (!project)
        project = projects_get(store, renames_follow(store, NAME_OF_PROJECT, group, 0));
    return project ? project->name : NULL;
}

const char *project_of(const struct run *run, const config_t *config, store_t *store)
{
    if (run->scheduler == SCHEDULER_NONE)
        return NULL;
    const char *project = run->billed;
    if (!project)
        project = project_named_by(run, config, store);
    if (!project && run->user)
        project = projects_default(store, run->user, run->cluster);
    return project ? project : project_of_group(store, run->group);
}
