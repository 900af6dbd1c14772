/*
 * Decides whether a job may be submitted or start, by its project, the limits and the funds, and holds its
 * price when it starts. These are the operations admit, bank-quote, bank-hold and queue-review.
 */
#pragma once

#include "base/config.h"

/* Returns true if the site only wants to be told what would be refused. */
bool admission_only_warns(const config_t *config);
