#include "features/projects/visibility.h"

#include "api/arguments.h"

bool manages_project(const struct request *request, const char *project)
{
    store_t *store = request->store;

    for (const struct project *each = projects_get(store, project); each; each = projects_parent(store, each))
        if (projects_role(store, each->name, request->caller.user) == ROLE_MANAGER)
            return true;
    return request->caller.is_administrator;
}

bool may_see_project(const struct request *request, const char *project)
{
    return request->caller.is_administrator ||
           projects_role(request->store, project, request->caller.user) != ROLE_NONE ||
           manages_project(request, project);
}

zone_t *site_zone(const struct request *request)
{
    zone_t *zone = zone_open(config_get(request->config, "corehour", "tz"), NULL);

    return zone ? zone : zone_open("+00:00", NULL);
}

static int64_t midnight(zone_t *zone, int64_t instant, int64_t later)
{
    return zone_instants(zone, floor_divide(zone_wall_time(zone, instant) + later, DAY) * DAY).first;
}

struct span whole_days(zone_t *zone, struct span span)
{
    return (struct span){ span.from > 0 ? MAX(midnight(zone, span.from, 0), 0) : 0,
                          span.until < LAST_TIME ? MIN(midnight(zone, span.until, DAY - 1), LAST_TIME)
                                                 : LAST_TIME };
}

const struct project *take_visible_project(const struct request *request, GError **error)
{
    const struct project *project = take_project(request, "project", error);

    if (!project || may_see_project(request, project->name))
        return project;
    g_set_error(error, COREHOUR_ERROR, ERROR_FORBIDDEN, "you are not a member of project %s", project->name);
    return NULL;
}
