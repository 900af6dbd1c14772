/* One round of an agent: samples the node, reads the kernel's new records, and spools both. */
#pragma once

#include "agent/settings.h"
#include "agent/spool.h"

typedef struct collector collector_t;

/*
 * Returns a collector, which borrows all three arguments and is freed with collector_free(). This turns
 * accounting on, if the settings allow it and nobody else has.
 */
collector_t *collector_new(const struct agent_settings *settings, spool_t *spool, struct problems *problems);
void collector_free(collector_t *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(collector_t, collector_free)

/*
 * Makes one round, and returns false if the spool could not be written. The last round first switches the
 * agent's own accounting off.
 */
bool collector_round(collector_t *collector, bool is_last);
