#include "features/idle/policy.h"

#include "base/time_text.h"
#include "features/outbox/kinds.h"
#include "features/projects/project_of.h"
#include "store/projects.h"
#include "store/renames.h"

#define DEFAULT_CANCEL_LIMIT 20

static const char *setting(const struct request *request, const char *key)
{
    return notice_setting(request->config, NOTICE_IDLE_JOB, key);
}

static int64_t timespan(const struct request *request, const char *key, int64_t seconds)
{
    if (setting(request, key))
        parse_timespan(setting(request, key), &seconds);
    return seconds;
}

/* People part names by commas or by blanks, and a list that was misread would exempt nobody. */
static char **names(const struct request *request, const char *key)
{
    return g_strsplit_set(setting(request, key) ? setting(request, key) : "", ",; \t", -1);
}

void idle_policy_read(const struct request *request, struct idle_policy *policy)
{
    *policy = (struct idle_policy){
        .request = request,
        .after = { [IDLE_GPUS] = timespan(request, "gpus_after", HOUR),
                   [IDLE_CORES] = timespan(request, "cores_after", 2 * HOUR) },
        .grace = timespan(request, "grace", HOUR),
        .cancel_limit = DEFAULT_CANCEL_LIMIT,
        .exempts_interactive = g_strcmp0(setting(request, "exempt_interactive"), "false") != 0,
        .cancel_partitions = names(request, "cancel_partitions"),
        .exempt_users = names(request, "exempt_users"),
        .exempt_projects = names(request, "exempt_projects"),
        .exempt_qos = names(request, "exempt_qos"),
    };
    if (setting(request, "cancel_limit"))
        parse_count(setting(request, "cancel_limit"), &policy->cancel_limit);
}

void idle_policy_clear(struct idle_policy *policy)
{
    g_strfreev(policy->cancel_partitions);
    g_strfreev(policy->exempt_users);
    g_strfreev(policy->exempt_projects);
    g_strfreev(policy->exempt_qos);
}

static bool is_named(const char *name, const char *value)
{
    return *name && value && g_ascii_strcasecmp(name, value) == 0;
}

/* The config may still have a former name, and the scheduler's account need not be a project of ours. */
static bool is_in_project(const struct request *request, const struct run *run, const char *name)
{
    const struct project *exempt =
        projects_find(request->store, renames_present_project(request->store, name));
    const char *project = project_of(run, request->config, request->store);

    return is_named(name, project) || is_named(name, run->account) ||
           (exempt && project && projects_is_within(request->store, project, exempt->name));
}

const char *idle_policy_exemption(const struct idle_policy *policy, const struct run *run,
                                  bool is_interactive)
{
    const struct request *request = policy->request;

    for (char **name = policy->exempt_users; *name; name++)
        if (is_named(*name, run->user) || is_named(renames_present_user(request->store, *name), run->user))
            return "its user is exempt";
    for (char **name = policy->exempt_projects; *name; name++)
        if (**name && is_in_project(request, run, *name))
            return "its project is exempt";
    for (char **name = policy->exempt_qos; *name; name++)
        if (is_named(*name, run->qos))
            return "its QOS is exempt";
    return is_interactive && policy->exempts_interactive ? "interactive jobs are exempt" : NULL;
}

/* Slurm tells partitions apart by their capitals, so here a name must be exact. */
bool idle_policy_cancels(const struct idle_policy *policy, const struct run *run)
{
    for (char **item = policy->cancel_partitions; run->partition && *item; item++) {
        const char *at = strchrnul(*item, '@');
        g_autofree char *partition = g_strndup(*item, (size_t)(at - *item));
        if (g_str_equal(partition, run->partition) && (!*at || is_named(at + 1, run->cluster)))
            return true;
    }
    return false;
}
