/*
 * Moves an import's pages from the write-ahead log into the file on a second thread. A checkpoint waits twice
 * for the disk, which would otherwise take a fifth of the import's time.
 */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>

/* All zeros is how it begins. */
struct checkpoints {
    bool is_importing; /* the caller sets it for each transaction */
    GThread *thread;
    int is_running; /* atomic */
    const char *path;
};

/* Takes the place of SQLite's own checkpoints on this connection. */
void checkpoints_take_over(struct checkpoints *checkpoints, sqlite3 *db);

/* Waits for the thread. Call it before closing the connection. */
void checkpoints_finish(struct checkpoints *checkpoints);
