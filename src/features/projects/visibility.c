#include "features/projects/visibility.h"

const struct project *project_take(const struct request *request, const char *parameter, GError **error)
{
    const char *name = params_get(request->params, parameter);
    const struct project *project = projects_get(request->store, name);

    if (!project)
        g_set_error(error, COREHOUR_ERROR, ERROR_NOT_FOUND,
                    "there is no project \"%s\"; `corehour project add` makes one", name);
    return project;
}

const struct project *project_take_visible(const struct request *request, GError **error)
{
    const struct project *project = project_take(request, "project", error);

    if (!project || may_see_project(request, project->name))
        return project;
    g_set_error(error, COREHOUR_ERROR, ERROR_FORBIDDEN, "you are not a member of project %s", project->name);
    return NULL;
}

const char *highest_managed_by(store_t *store, const char *user, const char *project)
{
    const char *highest = NULL;

    for (const struct project *each = projects_get(store, project); each; each = projects_parent(store, each))
        if (projects_role(store, each->name, user) == ROLE_MANAGER)
            highest = each->name;
    return highest;
}

bool manages_project(const struct request *request, const char *project)
{
    return request->caller.is_administrator ||
           highest_managed_by(request->store, request->caller.user, project);
}

bool sees_all_of_project(const struct request *request, const char *project)
{
    return reads_everything(&request->caller) || manages_project(request, project);
}

bool may_see_project(const struct request *request, const char *project)
{
    return sees_all_of_project(request, project) ||
           projects_role(request->store, project, request->caller.user) != ROLE_NONE;
}

zone_t *site_zone(const struct request *request)
{
    zone_t *zone = zone_open(config_get(request->config, "corehour", "tz"), NULL);

    return zone ? zone : zone_open("+00:00", NULL);
}

/* Returns the start of the day that the zone's clocks show so many seconds after the instant. */
static int64_t midnight(zone_t *zone, int64_t instant, int64_t later)
{
    int64_t day = floor_divide(zone_wall_time(zone, instant) + later, DAY);

    return zone_instants(zone, day * DAY).first;
}

struct span whole_days(zone_t *zone, struct span span)
{
    struct span days = { 0, LAST_TIME };

    if (span.from > 0)
        days.from = MAX(midnight(zone, span.from, 0), 0);
    if (span.until < LAST_TIME)
        days.until = MIN(midnight(zone, span.until, DAY - 1), LAST_TIME);
    return days;
}
