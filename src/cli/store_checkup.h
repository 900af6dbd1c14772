/* The lines of `doctor` on a store that is a file. */
#pragma once

#include "cli/command.h"
#include "core/table.h"

/* Adds nothing for a user who has no store. */
void store_checkup(const struct invocation *call, table_t *table);
