/* The server's timed work. Each is this program in a process of its own, so a hanging scheduler cannot stall
 * it. */
#pragma once

#include "cli/command.h"

typedef struct chores chores_t;

/* Checks --sync-every, --apply-every and --expire-every, and their keys in the config. */
chores_t *chores_new(const struct invocation *call, GError **error);

/* Starts those that do not run, but none again within its interval. */
void chores_tend(chores_t *chores);

/* Ends them. */
void chores_free(chores_t *chores);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(chores_t, chores_free)
