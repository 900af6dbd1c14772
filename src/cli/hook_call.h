/* For the commands that a scheduler's hooks run. */
#pragma once

#include "cli/command.h"

/* The same as plain_call(), or with --hook one line for a hook to read, soon, whatever happens. */
bool plain_call_or_hook(struct invocation *call, GError **error);
