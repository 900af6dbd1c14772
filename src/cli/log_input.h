/* Reads the logs that a command line names. */
#pragma once

#include "cli/command.h"
#include "features/import/log_feed.h"

/*
 * Prepares to read `paths`, which ends with NULL, by the command's options and config. Complaints and
 * progress go to standard error. Returns NULL on failure. The caller frees the feed with log_feed_free().
 */
log_feed_t *log_input_open(const struct invocation *call, const char *const *paths, GError **error);
