/*
 * Orders Slurm's waiting jobs by their SiteFactor. Slurm adds that to a job's priority as it is, so one step
 * has to outweigh all the other factors.
 */
#pragma once

#include "schedulers/priority_control.h"

extern const struct priority_control slurm_priority_control;
