/*
 * Orders the waiting jobs of OpenPBS by a resource in its sorting formula, and those of Torque by Maui's
 * system priority.
 */
#pragma once

#include "schedulers/priority_control.h"

extern const struct priority_control pbs_priority_control, maui_priority_control;
