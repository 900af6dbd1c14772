/* The store's half of `corehour agent`. */
#pragma once

#include "api/operation.h"
#include "codec/agent_batch.h"
#include "features/samples/node_samples.h"

extern const struct parameter agent_report_parameters[];

/*
 * Applies each of "batches" unless it has been applied before, and answers with a row for each. It stops
 * early, after one at least, when another writer waits. A refused batch changes nothing.
 */
bool agent_report(const struct request *request, table_t *result, GError **error);

bool agent_list(const struct request *request, table_t *result, GError **error);
bool agent_forget(const struct request *request, table_t *result, GError **error);
