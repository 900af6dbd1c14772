/* From the command line to an operation: which store, who asks, and how the answer is shown. */
#pragma once

#include "client/remote.h"
#include "features/import/log_feed.h"

/* --file and --help-fields, for commands that only ask. They take log_options too. */
extern const struct parameter query_options[];

/* The store of --db, COREHOUR_DB or the config, else the user's own. */
char *call_store_path(const struct invocation *call);

/* The server that questions go to, else the store with its whole path. */
char *call_destination(const struct invocation *call);

/* False if this command cannot open a store there. */
bool call_check_location(const struct invocation *call, const char *location, GError **error);
store_t *call_open_store(const struct invocation *call, bool for_writing, GError **error);

/* Runs an operation with the command line's options as its parameters. */
bool call_operation(const struct invocation *call, store_t *store, const char *name, const struct feed *feed,
                    table_t *result, GError **error);

#define PATIENT (10 * MINUTE * 1000)

/* Runs an operation on the server if there is one, waiting at most so long, else on the store. */
bool call_ask(const struct invocation *call, const char *name, int64_t timeout_ms, table_t *result,
              GError **error);

/* For commands that write much: true if there is a server, unless the config also names a store that we may
 * write. */
bool call_sends_to_server(const struct invocation *call);
struct remote call_remote(const struct invocation *call);

/* Imports logs, with no store through the server. Sets call->status if some records or all logs could not be
 * used. */
bool call_import(struct invocation *call, store_t *store, log_feed_t *logs, table_t *result, GError **error);

/* Runs an operation that reads, on the store or on the logs of --file. Sets call->status as an import does.
 */
bool call_store_or_logs(struct invocation *call, const char *name, table_t *result, GError **error);

/* The same, and prints its table. */
bool call_query(struct invocation *call, const char *name, GError **error);

/* Answers from the logs of --file with no scratch store. If it cannot, it says nothing, and is false. */
typedef bool (*shortcut_fn)(struct invocation *call, log_feed_t *logs, table_t *result);

/* The same as call_query(), but tries the shortcut first if there is one. */
bool call_query_quickly(struct invocation *call, const char *name, shortcut_fn shortcut, GError **error);
