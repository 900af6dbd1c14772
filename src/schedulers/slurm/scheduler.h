/* Slurm, as a row for the list of schedulers. */
#pragma once

#include "schedulers/scheduler.h"

extern const struct scheduler slurm_scheduler;
