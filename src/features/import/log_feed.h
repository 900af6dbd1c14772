/* Reads files, folders and standard input into batches, on a thread of its own. */
#pragma once

#include "api/operation.h"
#include "cli/command.h"
#include "logs/pacct.h"

/* --type, --as-cluster, --as-host and the like */
extern const struct parameter log_options[];

typedef struct log_feed log_feed_t;

/* Checks the options. `paths` ends with NULL. */
log_feed_t *log_feed_new(const struct invocation *call, const char *const *paths, GError **error);
void log_feed_free(log_feed_t *logs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(log_feed_t, log_feed_free)

/* 0 if any is a pipe, which cannot be read twice. */
size_t log_feed_count_files(const log_feed_t *logs);

/* Before it starts. */
void log_feed_sum_processes(log_feed_t *logs, const struct pacct_needs *needs);

/* Starts reading. On a terminal, the feed shows a progress bar. */
struct feed log_feed_start(log_feed_t *logs);
