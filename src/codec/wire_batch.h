/* Records as one parameter, on their way from another machine. docs/architecture.md gives the layout. */
#pragma once

#include "schedulers/history.h"

char *parcel_of_batch(const batch_t *batch);

/* `capacities` is an array of struct capacity, or NULL. */
char *parcel_of_queue(const snapshot_t *queue, const GArray *capacities);

/* These check every record as a log's reader would. A queue's jobs all become the cluster's. */
batch_t *parcel_open_batch(const char *parcel, GError **error);
snapshot_t *parcel_open_queue(const char *parcel, const char *cluster, GArray *capacities, GError **error);
