/*
 * A trigger forbids changing the journal's entries. The little that may be changed, and never an amount, is
 * changed between these two calls and in one transaction, so that nobody else ever finds the trigger gone.
 */
#pragma once

#include "db/database.h"

/* Lets this transaction update the journal. No statement may be under way. */
void journal_unlock(store_t *store);

/* Forbids that again. */
void journal_lock(store_t *store);
