/* Takes a command line to an operation: finds the store or the server, and runs the operation there. */
#pragma once

#include "cli/command.h"
#include "client/endpoint.h"
#include "features/import/log_feed.h"

/* How long a person's command waits for the server. */
#define USUAL_TIMEOUT_MS (10 * MINUTE * 1000)

/* Returns the server of --server, COREHOUR_SERVER or the config, or NULL if a store is to be opened. */
const char *call_server(const struct invocation *call);

/* Returns the store of --db, COREHOUR_DB or the config, else the user's own. The caller frees it. */
char *call_store_path(const struct invocation *call);

/* Returns the server that questions go to, else the store with its whole path. The caller frees it. */
char *call_destination(const struct invocation *call);

/* Fails if the location cannot be a store's, or if --server says that no store is to be opened here. */
MUST_CHECK bool call_check_location(const struct invocation *call, const char *location, GError **error);

/* Opens the store of call_store_path(). Returns NULL on failure. The caller closes it. */
store_t *call_open_store(const struct invocation *call, bool for_writing, GError **error);

/* Does the same for writing, and says so first if the store has to be made or converted. */
store_t *call_open_store_aloud(const struct invocation *call, GError **error);

/* Runs an operation on an open store, with the command's options as its parameters. `feed` may be NULL. */
bool call_operation(const struct invocation *call, store_t *store, const char *name, const struct feed *feed,
                    table_t *result, GError **error);

/* Runs an operation on the server if there is one, waiting at most `timeout_ms`, and else on the store. */
bool call_ask(const struct invocation *call, const char *name, int64_t timeout_ms, table_t *result,
              GError **error);

/*
 * Returns true if a command that writes much should send it to a server. That is so if there is one, unless
 * only the config names it, and there is also a store that this user may write.
 */
bool call_sends_to_server(const struct invocation *call);

/* Returns an endpoint that runs operations on the server. It borrows `call`. */
struct endpoint call_server_endpoint(const struct invocation *call);

/*
 * Prepares to read `paths`, which ends with NULL, by the command's options and config. Complaints and
 * progress go to standard error. Returns NULL on failure. The caller frees the feed with log_feed_free().
 */
log_feed_t *call_open_logs(const struct invocation *call, const char *const *paths, GError **error);

/*
 * Imports logs into the store, or through the server if `store` is NULL, and fills `result` with the counts.
 * Sets call->status if some records, or all logs, could not be used.
 */
bool call_import(struct invocation *call, store_t *store, log_feed_t *logs, table_t *result, GError **error);

/* Does the same with logs whose reading has been started. */
bool call_import_feed(struct invocation *call, store_t *store, const struct feed *feed, table_t *result,
                      GError **error);

/* Sets "tz" to this machine's zone, which a server cannot know, unless it is set already. */
void call_name_zone(params_t *params);
