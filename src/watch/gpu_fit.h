/* Gathers what advice on a smaller GPU type rests on: a job's need, and the types that its cluster has. */
#pragma once

#include "client/endpoint.h"
#include "features/report/gpu_advice.h"
#include "watch/timeline.h"

/* Returns the case of the timeline's job, by its samples or else its records. The caller clears its need. */
struct gpu_case gpu_fit_case(const timeline_t *timeline);

/* Gives the timeline its offers, if it has none yet and its job can now be judged. */
void gpu_fit_update(timeline_t *timeline, const struct endpoint *records, const char *cluster);
