/* Turns rows of the `jobs` operation into jobs as a scheduler would describe them. */
#pragma once

#include "base/params.h"
#include "base/table.h"
#include "schedulers/scheduler.h"

/*
 * Returns the parameters with which `jobs` gives the rows of one job, or with NULL of all. `clusters` is a
 * list, or NULL for any. The caller frees them.
 */
params_t *job_rows_question(const char *id, const char *clusters);

struct job_rows_choice {
    const struct scheduler *local; /* the one that works here, if any; ids are written its way */
    const char *asked_id;          /* as the user gave it */
    bool wants_unfinished;         /* besides those that have ended */
    bool names_cluster;            /* each job is given the name of its cluster */
    bool wants_all_clusters;       /* and not only the one where a job was submitted last */
    bool wants_earlier_whole;      /* an id's earlier runs that completed are jobs too, as with scrontab */
};

/*
 * Appends to a job list the last attempt of the job, or of each of its tasks, on the cluster where one was
 * submitted last. An asked id that is a range of tasks gives only those. Returns false if the rows do not
 * have the columns that were asked for.
 */
MUST_CHECK bool job_rows_take(const table_t *rows, const struct job_rows_choice *choice, GPtrArray *jobs,
                              GError **error);
