/* Makes the names of clusters and projects that come in meet those that are stored, whatever their case. */
#pragma once

#include "api/operation.h"

/*
 * A copy of the request's parameters, with the stored name in place of each other spelling or former name.
 * It needs a transaction, and enrols a new cluster if the operation may store one.
 */
params_t *naming_resolve(const struct operation *operation, const struct request *request);

/* Gives each record its cluster's present name, in a transaction of its own. */
bool naming_settle_batch(store_t *store, batch_t *batch, GError **error);

/* With a cluster, all records must be of that one, by any of its names. It has a transaction of its own. */
batch_t *naming_open_wire_batch(store_t *store, const char *wire_batch, const char *cluster, GError **error);

/* The present name of a cluster that is about to be synced from the source of that name. It may write. */
const char *naming_synced_cluster(store_t *store, const char *cluster, const char *source);
