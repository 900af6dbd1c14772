/* The scheduler's half of warning and cancelling idle jobs. The store's half, in features/idle/, decides. */
#pragma once

#include "features/sync/sync.h"

/*
 * Has the queue's running jobs judged, and cancels those that are due. Call it as soon as the queue has been
 * read. What fails is a trouble of the pass, and does not stop it.
 */
void sync_tend_idle_jobs(struct sync *sync, const snapshot_t *queue);
