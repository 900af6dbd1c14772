/* Decides what each path answers, and to whom. */
#pragma once

#include "server/exchange.h"

/* Each lane has threads of its own, so that no report, import or burst of agents delays a submission or a
 * hold. */
enum lane { LANE_ADMIT, LANE_READ, LANE_WRITE, LANE_BATCH, LANE_AGENTS, LANES };

/* Returns the lane in which the request is to wait. It looks only at the path. */
enum lane route_lane(const struct question *question);

/*
 * Finds out who is asking, and fills in the answer. Sets `line` to what the log should say of the request, or
 * to NULL. The caller frees that.
 */
void route_answer(const struct site *site, store_t *store, const struct question *question,
                  struct answer *answer, char **line);

/* Answers with an HTTP status and its cause, in the form that the request asks for. It needs no store. */
void route_refuse(const struct question *question, struct answer *answer, int status, const char *cause);
