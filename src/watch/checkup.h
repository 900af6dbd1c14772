/* The table of `corehour doctor`, and the checks of what watching a job depends on. */
#pragma once

#include "base/table.h"
#include "watch/search.h"

#define CHECK_OK "ok"
#define CHECK_WARNING "warning"
#define CHECK_FAILED "failed"

/* Gives an empty table the columns check, status and detail. */
void checkup_begin(table_t *table);

/* Adds a finding. `status` is one of the three above, and the format gives the detail. */
void checkup_add(table_t *table, const char *check, const char *status, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/*
 * Tries the scheduler, the nodes of one running job, and this machine's kernel and GPUs, and adds the
 * findings. `failure` says why the search has no scheduler, or is NULL if it has one.
 */
void checkup_watching(table_t *table, const struct search *search, const GError *failure);

/* Returns true if any finding has the status CHECK_FAILED. */
bool checkup_has_failures(const table_t *table);
