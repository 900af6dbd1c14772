/* A pass of `sync` in two halves: the scheduler's on one machine, and the store's on the server. */
#pragma once

#include "client/remote.h"
#include "features/sync/sync.h"

/* The same as sync_pass(), with no store. */
bool remote_sync_pass(struct sync *sync, const struct remote *remote, GError **error);

extern const struct parameter remote_parameters[];

/* The operations that it calls. Each gives rows of a kind, a name, a number and a text. */
bool remote_sync_begin(const struct request *request, table_t *result, GError **error);
bool remote_sync_history(const struct request *request, table_t *result, GError **error);
bool remote_sync_queue(const struct request *request, table_t *result, GError **error);
