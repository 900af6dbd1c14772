/*
 * Keeps the stored unfinished runs in step with the queue. Merging only ever adds, so this also takes away.
 */
#pragma once

#include "features/sync/store_half.h"

/*
 * For a scheduler with inexact times: gives each stored running run the times that the record of its end has
 * in this batch, so that the two match. It makes a transaction of its own.
 */
MUST_CHECK bool sync_align_times(const struct synced_cluster *cluster, const batch_t *batch, GError **error);
