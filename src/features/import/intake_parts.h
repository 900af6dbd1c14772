/*
 * Keeps the stored parts of a resized job in step with each other. These functions work on the runs that were
 * last found for the record's id. After one that saves, the runs have to be found again.
 */
#pragma once

#include "features/import/intake_state.h"

/* Returns true if the record, or one of the found runs, is a part of a resized job. */
bool intake_meets_parts(const struct intake *intake, const struct run *record);

/* Empties the found runs that are false parts, marks those that the record shows resized, and saves them. */
void intake_correct_parts(struct intake *intake, const struct run *record);

/* Makes the record begin where the last part before it ended. */
void intake_place_part(const struct intake *intake, struct run *record);

/* Makes each found part follow the one before, shares the job's totals among them, and saves any change. */
void intake_settle_parts(struct intake *intake, const struct run *record);

/* Settles the jobs that have too many parts for that to be done with each record. */
void intake_settle_deferred_parts(struct intake *intake);
