/* The ways to start a probe on a job's nodes, in the order in which they are tried. */
#pragma once

#include "schedulers/adapter.h"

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
    const struct adapter *adapter;
    const struct job *job;
    int64_t interval_ms;
    bool once; /* each probe sends one sample and ends */
};

/* The first route from `route` on that could reach the node. */
enum route route_from(enum route route, const struct probe_plan *plan, const struct allocation *allocation);

/* True if one command can serve both. */
bool route_can_share(const struct allocation *a, const struct allocation *b);

/* The command for these allocations, which are several only for ROUTE_STEP. Free with g_strfreev(). */
char **route_command(enum route route, const struct probe_plan *plan, const GPtrArray *allocations);

static inline bool route_is_step(enum route route)
{
    return route == ROUTE_STEP || route == ROUTE_NODE_STEP;
}

/* step, local or ssh */
const char *route_name(enum route route);

/* Where this program is. Nodes must have it at the same place. */
const char *own_program(void);
