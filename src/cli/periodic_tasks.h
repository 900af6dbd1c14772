/* The server's timed work. Each is this program in a process of its own, so a hanging scheduler cannot stall
 * it. */
#pragma once

#include "cli/command.h"

typedef struct periodic_tasks periodic_tasks_t;

/* Checks --sync-every, --apply-every and --expire-every, and their keys in the config. */
periodic_tasks_t *periodic_tasks_new(const struct invocation *call, GError **error);

/* Starts those that do not run, but none again within its interval. */
void periodic_tasks_tend(periodic_tasks_t *tasks);

/* Ends them. */
void periodic_tasks_free(periodic_tasks_t *tasks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(periodic_tasks_t, periodic_tasks_free)
