/* Puts one record into the store: as a new run, or merged with the stored run that it is a record of. */
#pragma once

#include "features/import/intake_state.h"

/* Takes a record within the caller's transaction, and returns what became of it. */
enum outcome intake_record(struct intake *intake, const struct run *record);

/* Does the work that was put off. Call it after a transaction's last record, before the records are freed. */
void intake_finish_batch(struct intake *intake);
