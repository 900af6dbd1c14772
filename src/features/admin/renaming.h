/* What `user rename` shares with `user erase`. */
#pragma once

#include "api/operation.h"

/* Adds a warning for each list of the config that gives rights to this name. */
void note_config_names(const struct request *request, const char *user, table_t *result);
