/*
 * Orders LSF's waiting jobs by the administrator's part of their absolute priority, which `bmod -aps` sets.
 */
#pragma once

#include "schedulers/priority_control.h"

extern const struct priority_control lsf_priority_control;
