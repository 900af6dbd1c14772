/*
 * Runs the probes and the live views of `corehour job` until the user, the job or the count of frames ends
 * them.
 */
#pragma once

#include "client/endpoint.h"
#include "watch/job_view.h"
#include "watch/page_server.h"
#include "watch/search.h"

/* What is being watched, and how. The caller owns all that it points to. */
struct session {
    /* It has either the timeline of one job, or else several jobs. */
    timeline_t *timeline;
    GPtrArray *jobs;
    GPtrArray *groups; /* struct job_group, unless they are a list or there is a timeline */
    bool is_list;      /* they are the user's jobs, and not those that were asked for */
    bool is_selection; /* they need not be all the tasks of their arrays */

    struct search search;
    const struct endpoint *records; /* the server or the store, or NULL if there is neither */
    const char *cluster;            /* by which those know the job; NULL if that is not known */
    const zone_t *zone;
    int64_t interval_ms;
    int64_t frames;             /* how many to take; UNKNOWN for no limit */
    const char *record_path;    /* the recording to append to, or NULL; it needs a timeline */
    bool has_screen;            /* show the full-screen view, which needs a timeline too */
    const char *listen_address; /* where to serve the web page, or NULL for nowhere */
    int port;                   /* 0 for any free one */

    /* Is called once all is set up, before the wait begins. `server` is NULL if no page is served. */
    void (*on_ready)(const struct session *session, const page_server_t *server);
    const void *data;
};

/* Returns the view of the session's job or jobs as they are now. The caller frees it. */
job_view_t *session_view(const struct session *session);

/* Follows the job, feeds the timeline and keeps the views up to date, until there is no more to do. */
MUST_CHECK bool session_run(const struct session *session, GError **error);
