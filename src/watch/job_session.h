/* Runs the probes and the live views of `corehour job` until the user, the job or --count ends them. */
#pragma once

#include "cli/command.h"
#include "watch/lookup.h"
#include "watch/timeline.h"

struct session {
    const struct invocation *call;
    struct search search;
    int64_t interval_ms, frames, port;
    timeline_t *timeline; /* of one job, or else */
    GPtrArray *jobs;      /* an array's tasks, or with `is_list` the user's jobs */
    bool is_list;
    struct screen *screen;
};

/* `data` is the session. */
struct job_view *session_view(void *data);

bool session_run(struct session *session, GError **error);
