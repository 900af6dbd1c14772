/* For intake.c alone: keeps the stored parts of a resized job in step with each other. */
#pragma once

#include "features/import/intake.h"

/* Whether the record, or one of the runs found for its id, is a part. */
bool intake_meets_parts(const struct intake *intake, const struct run *record);

/* Makes the record begin where the last part before it ended, among the runs found for its id. */
void intake_place_part(const struct intake *intake, struct run *record);

/*
 * Places all the runs found for the record's id, shares their totals, and saves those that change. Then the
 * runs have to be found again.
 */
void intake_settle_parts(struct intake *intake, const struct run *record);

/* These two are intake.c's. */

bool intake_has_same_id(const struct run *record, const struct stored_run *stored);

/* Saves `run` with `steps` in the place of `old`, or as a new run if that is NULL. */
enum outcome intake_save(struct intake *intake, const struct stored_run *old, struct run *run, GArray *steps);

/* Empties the found runs of the record's job that are false parts, and marks those that it shows resized. */
void intake_correct_parts(struct intake *intake, const struct run *record);

/* Sets the totals of the jobs that have too many parts to be settled for each record. */
void intake_settle_crowds(struct intake *intake);

/* A key for tables of jobs. The caller frees it. */
char *intake_name_job(const struct run *record);
