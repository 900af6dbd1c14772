/* The ways to start a probe on a job's nodes, in the order in which they are tried. */
#pragma once

#include "schedulers/scheduler.h"

enum route {
    ROUTE_INSIDE,    /* a child of the viewer, which runs in the job on its only node */
    ROUTE_STEP,      /* one step of the job for many nodes */
    ROUTE_NODE_STEP, /* a step for this node alone */
    ROUTE_LOCAL,     /* a child of the viewer, which runs on this node */
    ROUTE_SSH,
    ROUTE_NONE,
};

/* What stays the same for every probe of a job. */
struct probe_plan {
    const struct scheduler *scheduler;
    const struct job *job;
    int64_t interval_ms;
    bool once; /* each probe sends one sample and ends */
};

/* Returns the first route from `route` on that could reach the node, or ROUTE_NONE. */
enum route route_from(enum route route, const struct probe_plan *plan, const struct allocation *allocation);

/* Returns true if one step can serve both allocations. */
bool route_can_share(const struct allocation *a, const struct allocation *b);

/*
 * Returns the command that starts probes on these allocations, which are several only for ROUTE_STEP. Free it
 * with g_strfreev().
 */
char **route_command(enum route route, const struct probe_plan *plan, const GPtrArray *allocations);

/* Returns true if the route starts a step of the job. */
static inline bool route_is_step(enum route route)
{
    return route == ROUTE_STEP || route == ROUTE_NODE_STEP;
}

/* Returns what users call the route: step, local or ssh. */
const char *route_name(enum route route);

/* Returns the absolute path of this program, which is never freed. Nodes must have it at the same path. */
const char *own_program(void);
