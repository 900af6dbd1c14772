/* For commands that only ask, and can do so of the store, of a server, or with --file of the logs themselves.
 */
#pragma once

#include "cli/call.h"

/* --file and --help-fields. A command that has them takes log_options too. */
extern const struct parameter query_options[];

/* Runs the command's operation, which fills `result`. With --file it sets call->status as an import does. */
MUST_CHECK bool query_ask(struct invocation *call, table_t *result, GError **error);

/* Answers from the logs of --file with no scratch store. If it cannot, it says nothing and returns false. */
typedef bool (*shortcut_fn)(struct invocation *call, log_feed_t *logs, table_t *result);

/*
 * Asks and prints the table, or with --help-fields the operation's fields. It tries the shortcut first,
 * unless that is NULL.
 */
MUST_CHECK bool query_print(struct invocation *call, shortcut_fn shortcut, GError **error);
