/* The notices that no single event causes, which each pass of `notify` looks for. */
#pragma once

#include "features/outbox/queue.h"

/*
 * A finder runs in a transaction that only reads, so it may take its time. It hands each notice that is due
 * to found_add(), which copies it, and passes over one that has been queued before.
 */
typedef struct found found_t;
typedef bool finder_t(const struct request *request, int64_t now, found_t *found, GError **error);

void found_add(found_t *found, const struct notice *notice);
