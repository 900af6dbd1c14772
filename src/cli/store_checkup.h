/* The lines of `doctor` on the store: where its file lies, and whether it opens. */
#pragma once

#include "base/table.h"
#include "cli/command.h"

/* Adds rows of name, status and detail to doctor's table. It adds none for a user who has no store. */
void store_checkup(const struct invocation *call, table_t *table);
