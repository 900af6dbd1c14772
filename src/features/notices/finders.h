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

/* Does the same for each of notice_managers() of its project. */
void found_add_for_managers(found_t *found, const struct notice *notice);

/* Makes outbox_has_key() true once the pass has queued what it found, even if that is nothing. */
void found_close(found_t *found, enum notice_kind kind, const char *key);

/* Runs the finders of the kinds that the site sends. Returns NULL on failure. Free it with found_free(). */
found_t *finders_run(const struct request *request, int64_t now, GError **error);
void found_free(found_t *found);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(found_t, found_free)

/* Queues what was found, and drops what is no longer true, within a transaction that writes. */
void found_queue(const found_t *found, int64_t now);

/* Each finder is in a file of its own, and has a row in finders.c. */
finder_t find_low_balances, find_expiring_credits, find_held_jobs, find_waste;
