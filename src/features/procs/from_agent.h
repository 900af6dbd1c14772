/* Stores what an agent says of its node's processes. */
#pragma once

#include "model/proc.h"
#include "store/store.h"

struct proc_report {
    const char *cluster, *host;
    proc_list_t *ended;   /* the kernel's records since the last report, in its order */
    proc_list_t *running; /* all that ran at `sampled`, with PROC_RUNNING; NULL if none was taken */
    int64_t sampled;      /* an instant */
};

/*
 * Stores a report, within a write transaction. A running process counts until its record replaces it, and a
 * record that an import has brought already is left out.
 */
void proc_report_take(store_t *store, const struct proc_report *report);
