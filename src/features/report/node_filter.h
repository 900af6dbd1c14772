/* --node, which keeps the runs that had any of some nodes. */
#pragma once

#include "base/params.h"
#include "db/database.h"
#include "store/stored_run.h"

/* The inside of its declaration, and the end of that for an operation that explains it otherwise. */
#define NODE_PARAMETER                                                                                       \
    "node", "NODES", "only jobs that had any of these nodes, such as n[01-16],gpu3", NODE_PARAMETER_FORM
#define NODE_PARAMETER_FORM                                                                                  \
    .letter = 'N', .aliases = { "nodelist" }, .type = PARAMETER_LIST, .refuses_empty = true

typedef struct node_filter node_filter_t;

/*
 * Reads --node. Without it, the filter keeps every run. Returns NULL, with ERROR_USAGE, if it is no list of
 * nodes. The caller frees the result.
 */
node_filter_t *node_filter_new(const params_t *params, GError **error);
void node_filter_free(node_filter_t *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(node_filter_t, node_filter_free)

/* Returns true if the request had --node. */
bool node_filter_is_given(const node_filter_t *filter);

/* Returns true if --node was not given or names this node. NULL stands for those that a log does not name. */
bool node_filter_has(const node_filter_t *filter, const char *node);

/* Returns true if --node was not given, or the run's own record names one of its nodes. */
bool node_filter_keeps(const node_filter_t *filter, const struct run *run);

/* Does the same for a run that was read with its steps, where Grid Engine names a parallel job's nodes. */
bool node_filter_keeps_stored(const node_filter_t *filter, store_t *store, const struct stored_run *stored);
