/* Reads files, folders and standard input into batches of records, on a thread of its own. */
#pragma once

#include "api/operation.h"
#include "logs/format.h"
#include "logs/pacct.h"

/* The parameters that say how to read a log: --type, --as-cluster, --as-host and the like. */
extern const struct parameter log_options[];

struct log_feed_settings {
    const params_t *params;   /* the values of log_options, and "tz" */
    struct read_options site; /* what the site's config says, with the cluster that it names, if any */
    bool is_stored;           /* the records go into a lasting store, where a wrong guess would stay */

    /* These are called on the thread that takes the batches. */
    void (*complain)(const char *message);
    void (*show_progress)(int64_t records, double fraction);
    void (*hide_progress)(void);
};

typedef struct log_feed log_feed_t;

/*
 * Checks the settings and finds the logs in `paths`, which ends with NULL. Returns NULL on failure. The feed
 * borrows the settings' parameters and texts. Freeing it stops the reading.
 */
log_feed_t *log_feed_open(const struct log_feed_settings *settings, const char *const *paths, GError **error);
void log_feed_free(log_feed_t *logs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(log_feed_t, log_feed_free)

/* Returns the number of logs, or 0 if any of them is a pipe, which cannot be read twice. */
size_t log_feed_count_files(const log_feed_t *logs);

/* Makes pacct files give sums in place of single processes. Call it before log_feed_start(). */
void log_feed_sum_processes(log_feed_t *logs, const struct pacct_needs *needs);

/* Starts the reading, and returns the feed from which to take the batches. It lasts as long as `logs`. */
struct feed log_feed_start(log_feed_t *logs);
