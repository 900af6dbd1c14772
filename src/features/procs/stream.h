/* Sums pacct files as they are read, where a scratch store would have nothing to leave out. */
#pragma once

#include "cli/call.h"

/* A shortcut_fn. */
bool proc_stream_ask(struct invocation *call, log_feed_t *logs, table_t *result);
