/* `corehour doctor`'s line on this node's agent. */
#pragma once

#include "base/table.h"
#include "cli/command.h"

/* Adds the row to doctor's table. It adds none on a machine that has never had one, or to a user who may not
 * see its folder. */
void agent_checkup(const struct invocation *call, table_t *table);
