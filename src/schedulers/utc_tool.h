/* Runs a scheduler's command so that its answer is fit to store: in UTC, in English and not cut short. */
#pragma once

#include "schedulers/tool.h"

/* Does the same as tool_run(), with those settings. The caller clears the result. */
MUST_CHECK bool utc_tool_run(const char *const *argv, struct tool_result *result, GError **error);

/* Runs a command, and returns what it printed, or NULL if it failed. The caller frees the text. */
char *utc_tool_ask(const char *const *argv, GError **error);

/* Runs a command for its effect, and returns true if it succeeded. */
MUST_CHECK bool utc_tool_tell(const char *const *argv, GError **error);
