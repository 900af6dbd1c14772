/* What an agent measured of the jobs on its node, on its way into those jobs' histories. */
#pragma once

#include "api/operation.h"
#include "model/node_samples.h"

/*
 * Adds the samples within the request's write transaction. A host's moments must come in order; one that is
 * not later than the last is passed over. The caller has checked that the sender may speak for the cluster.
 * Everything else is checked here, and nothing is changed when that fails.
 */
bool node_samples_take(const struct request *request, const struct node_samples *moment, GError **error);
