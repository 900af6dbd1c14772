/* Orders Grid Engine's waiting jobs by their POSIX priority, which `qalter -p` sets. */
#pragma once

#include "schedulers/priority_control.h"

extern const struct priority_control gridengine_priority_control;
