/* IBM Spectrum LSF 10, as a row for the list of schedulers. */
#pragma once

#include "schedulers/scheduler.h"

extern const struct scheduler lsf_scheduler;
