/* The collector on each node. */
#pragma once

#include "agent/problems.h"
#include "agent/settings.h"
#include "client/remote.h"

/* Collects and sends until SIGTERM, SIGINT or SIGHUP. With `once` it makes one round, and fails unless all
 * was taken.
 */
bool agent_run(const struct agent_settings *settings, struct remote remote, log_fn log, bool once,
               GError **error);
