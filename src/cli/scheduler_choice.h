/* Which scheduler a command talks to. */
#pragma once

#include "cli/command.h"
#include "watch/lookup.h"

/* --scheduler */
extern const struct parameter scheduler_options[];

/* Fills in all but the job's id, from the option, COREHOUR_SCHEDULER, the settings or what works here. */
bool choose_scheduler(const struct invocation *call, struct search *search, GError **error);
