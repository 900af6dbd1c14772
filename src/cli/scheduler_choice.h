/* Which scheduler a command talks to. */
#pragma once

#include "cli/command.h"
#include "watch/search.h"

/* Declares --scheduler. */
extern const struct parameter scheduler_options[];

/*
 * Fills in all of the search but the job's id. The scheduler is the one that --scheduler, COREHOUR_SCHEDULER
 * or the config names, else the one that works here. Fails with ERROR_USAGE for an unknown name, and with
 * ERROR_FAILED if none works.
 */
MUST_CHECK bool choose_scheduler(const struct invocation *call, struct search *search, GError **error);
