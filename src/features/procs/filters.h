/*
 * The filters of `procs`. It has those of `report` and a few of its own. Of the former, --cluster, --user and
 * --group ask about the process, and the others about its job. --where asks about the process's user and its
 * job's project, and since it divides a process as a window does, those who sum or list apply it.
 */
#pragma once

#include "features/procs/jobs.h"

/* The filters that `report` does not have. */
extern const struct parameter proc_filter_parameters[];

typedef struct proc_filters {
    selection_t *of_jobs;                           /* it has the window and the zone too */
    struct span searched;                           /* the window, cut down to the time of --job */
    char **clusters, **users, **groups, **commands; /* each is NULL for all */
    GHashTable *hosts;                              /* a set of short names; NULL for all */
    char **id_texts;                                /* the items of --job */
    GArray *ids;                                    /* struct job_id, which point into those; NULL for any */
    int64_t least_uid;
    bool wants_outside;  /* only the processes that were a part of no job */
    bool filters_jobs;   /* by their project, partition and so on */
    bool passes_jobless; /* those filters let a process with no job pass, as --project "(none)" does */
    bool asks_of_jobs;   /* any filter needs the processes' jobs */
    bool is_for_manager; /* the caller is no administrator, but may see others' processes in some jobs */
} proc_filters_t;

/*
 * Reads the filters, within a transaction. Returns NULL, with ERROR_USAGE, if one is wrong. The caller frees
 * the result with proc_filters_free().
 */
proc_filters_t *proc_filters_new(const struct request *request, GError **error);
void proc_filters_free(proc_filters_t *filters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(proc_filters_t, proc_filters_free)

/* Returns true if any filter among the parameters needs the processes' jobs. */
bool proc_filters_ask_of_jobs(const params_t *params);

/* Returns true if a host passes --host and --cluster. */
bool proc_filters_pass_host(const proc_filters_t *filters, const struct host *host);

/* Returns true if a kind, whose user and group have these names, passes the filters on users and commands. */
bool proc_filters_pass_kind(const proc_filters_t *filters, const struct proc_kind *kind, const char *user,
                            const char *group);

/*
 * Returns true if a process that was matched in this way passes the filters on jobs, and the caller may see
 * it. `is_own` says that they may whatever its job.
 */
bool proc_filters_pass_match(const proc_filters_t *filters, const struct proc_kind *kind,
                             struct job_match match, bool is_own);
