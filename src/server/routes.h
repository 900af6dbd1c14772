/* What each path answers, and to whom. */
#pragma once

#include "server/exchange.h"

/* Each has threads of its own, so that no report, import or crowd of agents delays a submission or a hold. */
enum lane { LANE_ADMIT, LANE_READ, LANE_WRITE, LANE_BATCH, LANE_AGENTS, LANES };

enum lane route_lane(const struct question *question);

/* `line` is set to what the log should say of it, if anything. */
void route_answer(const struct site *site, store_t *store, const struct question *question,
                  struct answer *answer, char **line);

/* For a request that never reaches a store. */
void route_refuse(const struct question *question, struct answer *answer, int status, const char *cause);
