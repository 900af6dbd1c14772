/*
 * Reads what the stored sums do not have from the single runs of a report's periods. That costs an import
 * nothing, and lets a capacity that is set later count at once.
 */
#pragma once

#include "features/report/summing.h"

/* Adds the energy and the times in the queue if they are asked for, and all other usage if it `needs_runs`.
 */
void sum_single_runs(summing_t *summing);
