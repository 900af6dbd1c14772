/* Grid Engine and its descendants, as a row for the list of schedulers. */
#pragma once

#include "schedulers/scheduler.h"

extern const struct scheduler gridengine_scheduler;
