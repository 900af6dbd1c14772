/* Tries, on this machine, each thing that watching a job depends on. */
#pragma once

#include "base/table.h"
#include "watch/lookup.h"

/* Gives an empty table the columns check, status (ok, warning or failed) and detail. */
void checkup_begin(table_t *table);

/* `trouble` is why the search has no adapter, if it has none. */
void checkup_watching(table_t *table, const struct search *search, const GError *failure);

bool checkup_has_failures(const table_t *table);
