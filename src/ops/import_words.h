/* What an import says of records that do not sit well with the stored ones. */
#pragma once

#include "ops/intake.h"
#include "ops/proc_intake.h"

/* Of the last record. Each goes on from the job's id. */
char *describe_disguise(const struct intake *intake, const struct run *record);
char *describe_conflict(const struct intake *intake, const struct run *record);

/* Sentences about all that one file had of one host. */
GPtrArray *describe_host(const proc_intake_t *intake);
