/*
 * Passes a run's charge from its pending charges to its final record when that comes, and back again if the
 * record's import is taken back.
 */
#pragma once

#include "features/bank/charge_entries.h"

/*
 * Ends the pending charges of a stored run that has ended. Its charge takes on their decisions, and the run
 * takes on their project. The caller then sets the charge. Returns true if that project is only what a hook
 * said of the job, and false if somebody moved the job there.
 */
bool handover_to_record(books_t *books, int64_t id, struct run *run, struct charge *charge);

/*
 * Cancels the charge of a run that is being taken back, and leaves `charge` empty. Any decisions about the
 * run are kept in a pending charge, in case its record comes again.
 */
void handover_to_pending(books_t *books, const struct run *run, struct charge *charge);
