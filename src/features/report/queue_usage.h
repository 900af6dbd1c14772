/* Adds the times in the queue from the store's own lists of them, which spares a report the single runs. */
#pragma once

#include "features/report/summing.h"

/* Returns true if those lists will do. They know of a run only its profile, its state and its end. */
bool queue_usage_suits(const summing_t *summing);

void sum_queue_times(summing_t *summing);
