/* A run's charge passes from its claim to its record, and back if that record's import is taken back. */
#pragma once

#include "features/bank/charge_entries.h"

/*
 * Ends the claims of a run that has ended. Its charge takes on their decisions, and the run their project.
 * The caller then sets the charge. Returns true if that project is only what a claim said of the job, and
 * not where somebody moved it.
 */
bool handover_to_record(books_t *books, int64_t id, struct run *run, struct charge *charge);

/* Cancels the charge of a run that is being taken back. Its decisions wait for it in a claim. */
void handover_to_pending(books_t *books, const struct run *run, struct charge *charge);
