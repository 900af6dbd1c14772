/* Prices, from the rates in force. */
#pragma once

#include "model/rate.h"
#include "model/run.h"

/*
 * Takes each part from the most specific rate that states it, of those that had begun by `instant`. `rates`
 * is in order of date. With no rates, a core-hour costs one credit.
 */
struct rate rate_in_force(const GArray *rates, const struct run *run, int64_t instant);

/* Of the run's resources for so long, rounded once. What is not known costs nothing. */
int64_t price_of(const struct rate *rate, const struct run *run, int64_t milliseconds);
