/* The accounting logs of OpenPBS, PBS Pro and Torque. */
#pragma once

#include "logs/format.h"

extern const struct format pbs_format;
