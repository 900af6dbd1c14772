/* From rows of the `jobs` operation to jobs as a scheduler would describe them. */
#pragma once

#include "base/params.h"
#include "base/table.h"
#include "schedulers/adapter.h"

/* The parameters that ask for those rows. `clusters` is a list, or NULL. */
params_t *job_rows_question(const char *id, const char *clusters);

struct job_rows_choice {
    const struct adapter *local; /* of the scheduler that works here, if any; ids are written its way */
    const char *asked_id;
    bool wants_running; /* besides those that have ended */
    bool names_cluster;
};

/* Appends the last attempt of the job, or of each task, on the cluster where one was submitted last. */
bool job_rows_take(const table_t *rows, const struct job_rows_choice *choice, GPtrArray *jobs,
                   GError **error);
