/* The filters of `procs`: those of `report`, some of which now ask of the process, and a few of its own. */
#pragma once

#include "features/procs/jobs.h"

extern const struct parameter proc_filter_parameters[];

typedef struct proc_filters {
    selection_t *of_jobs; /* with the window and the zone */
    struct span searched; /* the window, cut down to the time of --job */
    char **clusters, **users, **groups, **commands;
    GHashTable *hosts; /* NULL for all */
    GArray *ids;       /* struct job_id; NULL for any */
    int64_t least_uid;
    bool wants_outside;
    bool filters_jobs;   /* by their project, partition and so on */
    bool passes_jobless; /* as with --project "(none)" */
    bool asks_of_jobs;   /* any of those */
    bool is_for_manager; /* who may see others' processes in some jobs */
} proc_filters_t;

proc_filters_t *proc_filters_new(const struct request *request, GError **error);
void proc_filters_free(proc_filters_t *filters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(proc_filters_t, proc_filters_free)

/* True if the parameters need jobs beside the processes. */
bool proc_filters_ask_of_jobs(const params_t *params);

bool proc_filters_pass_host(const proc_filters_t *filters, const struct host *host);
bool proc_filters_pass_kind(const proc_filters_t *filters, const struct proc_kind *kind, const char *user,
                            const char *group);

/* `is_own`: the caller may see the process whatever its job. */
bool proc_filters_pass_verdict(const proc_filters_t *filters, const struct proc_kind *kind,
                               struct verdict verdict, bool is_own);
