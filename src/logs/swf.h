/* The Standard Workload Format of the Parallel Workloads Archive. */
#pragma once

#include "logs/format.h"

extern const struct format swf_format;
