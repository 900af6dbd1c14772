/* The operations on agents and their samples. Each is declared beside its function. */
#pragma once

#include "api/operation.h"

/* Gives what agents sampled of one run. */
extern const struct operation job_history_operation;

/*
 * Applies each of a node's batches unless it has been applied before, and answers with a receipt for each.
 * When another writer waits it stops early, but not before the first batch. A refused batch changes nothing.
 */
extern const struct operation agent_report_operation;

/* List the agents, and take one off that list. */
extern const struct operation agent_list_operation, agent_forget_operation;

/* All of them, ending with NULL. */
extern const struct operation *const samples_operations[];
