/* What an import says of records that do not sit well with the stored ones. */
#pragma once

#include "features/import/intake.h"
#include "features/procs/intake.h"

/*
 * Of the last record. Each goes on from the job's id. `hides_clusters` is for a cluster's token, which may
 * learn nothing of the other clusters.
 */
char *describe_near_duplicate(const struct intake *intake, const struct run *record, bool hides_clusters);
const char *describe_unvouched(const struct intake *intake);
char *describe_conflict(const struct intake *intake, const struct run *record);

/* Sentences about all that one file had of one host. */
GPtrArray *describe_host(const proc_intake_t *intake, bool hides_clusters);
