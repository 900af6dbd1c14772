/*
 * What an import says of records that disagree with the stored ones. The words about a run are for the
 * intake's last record, and go on from "job 123". `hides_clusters` is for a cluster's token, which may learn
 * nothing of the other clusters.
 */
#pragma once

#include "features/import/intake_state.h"
#include "features/procs/intake.h"

/* Returns how the record nearly duplicates a stored run, and the likely remedy. The caller frees it. */
char *describe_near_duplicate(const struct intake *intake, const struct run *record, bool hides_clusters);

/* Returns why a forgeable record was skipped. The text is a constant. */
const char *describe_unconfirmed(const struct intake *intake);

/* Returns how the record contradicts the stored run, and which value is kept. The caller frees it. */
char *describe_conflict(const struct intake *intake, const struct run *record);

/* Returns sentences about the processes that one file had of one host. The caller unrefs the array. */
GPtrArray *describe_host(const proc_intake_t *intake, bool hides_clusters);
