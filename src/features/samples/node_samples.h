/* Adds what an agent measured of the jobs on its node to those jobs' series. */
#pragma once

#include "api/operation.h"
#include "model/node_samples.h"

/*
 * Adds the samples within the request's write transaction. A host's samples must come in order of time; any
 * that are not later than the last are passed over. The caller has checked that the sender may speak for the
 * cluster. Everything else is checked here, and a failure, which is ERROR_INPUT, changes nothing.
 */
MUST_CHECK bool node_samples_take(const struct request *request, const struct node_samples *samples,
                                  GError **error);
