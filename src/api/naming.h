/* Gives incoming records the names under which their clusters are stored, whatever their case. */
#pragma once

#include "api/operation.h"

/* Gives each record its cluster's present name, and enrols new clusters, in a transaction of its own. */
MUST_CHECK bool naming_settle_batch(store_t *store, batch_t *batch, GError **error);

/*
 * Unpacks a wire batch, and returns it or NULL. The caller frees it. Unless `cluster` is NULL, all records
 * must be of that cluster by any of its names, which it checks in a transaction of its own.
 */
batch_t *naming_open_wire_batch(store_t *store, const char *wire_batch, const char *cluster, GError **error);
