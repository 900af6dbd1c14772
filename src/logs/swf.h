/* The Standard Workload Format: eighteen numbers for each job, with -1 for unknown. */
#pragma once

#include "logs/format.h"

extern const struct format swf_format;
