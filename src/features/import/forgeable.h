/*
 * The rules for forgeable records. In some logs a user's text, such as a job's name, can pass for a row of
 * its own. Such a record is believed only as far as no safe source speaks against it.
 */
#pragma once

#include "features/import/intake_state.h"

/*
 * Returns true if a record that matches no stored run must be skipped: it may be forged, it has usage, and a
 * safe source has given all the runs of its time. Then intake->safe_source says which source.
 */
bool forgeable_is_unconfirmed(struct intake *intake, const struct run *record);

/*
 * Merges the record into `run`, a copy of the stored run that it matches, as far as it may be believed. The
 * record's steps are in intake->steps. It sets intake->conflict and intake->is_withheld.
 */
void forgeable_merge(struct intake *intake, struct run *run, const struct run *record);

/* Empties intake->steps if they come from a forgeable record that may add nothing to the stored run. */
void forgeable_withhold_steps(struct intake *intake, const struct run *record, const struct run *stored);

/* Removes from all of a run's steps those that only a forgeable log has, where a safe one has listed them. */
void forgeable_drop_steps(const struct intake *intake, const struct run *run, GArray *steps);
