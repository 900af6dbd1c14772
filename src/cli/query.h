/* For commands that only ask: the store, a server, or with --file the logs themselves. */
#pragma once

#include "cli/call.h"

/* --file and --help-fields. A command that has them takes log_options too. */
extern const struct parameter query_options[];

/* Fails if one of log_options is given. It is for a command line that has no --file. */
MUST_CHECK bool query_refuse_log_options(const struct invocation *call, GError **error);

/* Runs the command's operation, which fills `result`. With --file it sets call->status as an import does. */
MUST_CHECK bool query_ask(struct invocation *call, table_t *result, GError **error);

/* Answers from the logs of --file with no scratch store. If it cannot, it says nothing and returns false. */
typedef bool (*shortcut_fn)(struct invocation *call, log_feed_t *logs, table_t *result);

/*
 * Asks and prints the table, or with --help-fields the operation's fields. It tries the shortcut first,
 * unless that is NULL.
 */
MUST_CHECK bool query_print(struct invocation *call, shortcut_fn shortcut, GError **error);
