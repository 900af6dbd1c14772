/* Slurm's history: the runs that have ended, as sacct gives them. */
#pragma once

#include "schedulers/scheduler.h"

/* Delivers the runs that have ended since the bookmark, with their steps, and moves the bookmark. */
MUST_CHECK bool slurm_read_history(const struct history_request *request, struct bookmark *bookmark,
                                   GError **error);

/* Asks for these runs (struct run) by their ids, and delivers those that have ended. */
MUST_CHECK bool slurm_look_up(const struct history_request *request, const GArray *runs, GError **error);
