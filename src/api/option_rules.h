/* The options that would have no effect beside others, and are refused so that none is dropped in silence. */
#pragma once

#include "base/error.h"
#include "base/params.h"

/* `name` is an operation's, or a command's with a hyphen for its blank. Fails with ERROR_USAGE. */
bool option_rules_check(const char *name, const params_t *params, GError **error);
