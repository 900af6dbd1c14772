/* Imports text and asks operations, with no command line. */
#pragma once

#include "api/operation.h"
#include "logs/format.h"

/* Empties the queue. Returns the import's table; complaints are dropped. */
table_t *import_batches(store_t *store, GQueue *batches, bool is_forced);

/* The same for a log, which it cuts into batches of about `batch_records`. */
table_t *import_text(store_t *store, const char *text, size_t length, const struct read_options *options,
                     size_t batch_records);

/* Runs an operation as an administrator, or as `user` if that is not NULL. `words` is "name=value
 * name=value". */
table_t *ask(store_t *store, const char *user, const char *operation, const char *words, GError **error);

/* The answer as CSV, with no header. It must not fail. */
char *ask_csv(store_t *store, const char *operation, const char *words);
