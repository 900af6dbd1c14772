/* Divides the single runs of a report by resource. That lets a rate that is set later count at once. */
#pragma once

#include "features/report/summing.h"

/* Adds all usage, divided by resource. */
void sum_resources(summing_t *summing);
