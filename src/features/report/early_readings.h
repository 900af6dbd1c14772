/* Corrects a report's idle GPU time for the runs that started before gpu_readings.h believes Slurm. */
#pragma once

#include "features/report/summing.h"

/* Takes their readings out of the sums again, once all usage has been added. */
void early_readings_take_back(summing_t *summing);
