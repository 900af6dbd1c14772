/* Records as one parameter, on their way from another machine. docs/architecture.md gives the layout. */
#pragma once

#include "schedulers/history.h"

char *wire_batch_pack(const batch_t *batch);

/* `capacities` is an array of struct capacity, or NULL. */
char *wire_queue_pack(const snapshot_t *queue, const GArray *capacities);

/* These check every record as a log's reader would. A queue's jobs all become the cluster's. */
batch_t *wire_batch_unpack(const char *wire_batch, GError **error);
snapshot_t *wire_queue_unpack(const char *wire_batch, const char *cluster, GArray *capacities,
                              GError **error);
