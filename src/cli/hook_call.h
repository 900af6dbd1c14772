/* For the commands that a scheduler's hooks run, which must answer at once and in a fixed form. */
#pragma once

#include "cli/command.h"

/* --hook */
extern const struct parameter hook_options[];

/*
 * Runs the command as plain_call() does. With --hook it prints one line instead: the project, a tab and any
 * message. It then waits only for the hooks' timeout and always returns true, with a refusal in
 * `call->status`.
 */
bool plain_call_or_hook(struct invocation *call, GError **error);
