/* OpenPBS with PBS Pro, and Torque, as rows for the list of schedulers. */
#pragma once

#include "schedulers/scheduler.h"

extern const struct scheduler pbs_scheduler, torque_scheduler;
