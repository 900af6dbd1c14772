#include "db/sqlite/checkpoints.h"

/* SQLite's own limit. */
#define USUAL_PAGES 1000
/*
 * The log starts again from its beginning only if a checkpoint has caught up with the writer. So at this
 * length the writer stops, and moves the little that is left itself.
 */
#define MOST_PAGES 6000

/* A checkpoint that fails leaves the pages in the log, where they are safe, and the next one tries again. */
static void *run_checkpoint(void *data)
{
    struct checkpoints *checkpoints = data;
    sqlite3 *db = NULL;

    if (sqlite3_open_v2(checkpoints->path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) ==
        SQLITE_OK) {
        /* A connection finds the log only when it first reads. */
        sqlite3_exec(db, "PRAGMA user_version", NULL, NULL, NULL);
        sqlite3_wal_checkpoint(db, NULL);
    }
    sqlite3_close(db);
    g_atomic_int_set(&checkpoints->is_running, 0);
    return NULL;
}

void checkpoints_finish(struct checkpoints *checkpoints)
{
    if (checkpoints->thread)
        g_thread_join(g_steal_pointer(&checkpoints->thread));
}

static int after_commit(void *data, sqlite3 *db, const char *name, int pages)
{
    struct checkpoints *checkpoints = data;
    const bool can_wait = checkpoints->is_importing && pages < MOST_PAGES;

    if (pages < USUAL_PAGES || (can_wait && g_atomic_int_get(&checkpoints->is_running)))
        return SQLITE_OK;
    checkpoints_finish(checkpoints);
    if (can_wait) {
        checkpoints->path = sqlite3_db_filename(db, name);
        checkpoints->is_running = 1;
        checkpoints->thread = g_thread_new("checkpoint", run_checkpoint, checkpoints);
    } else {
        sqlite3_wal_checkpoint(db, name);
    }
    return SQLITE_OK;
}

void checkpoints_take_over(struct checkpoints *checkpoints, sqlite3 *db)
{
    sqlite3_wal_hook(db, after_commit, checkpoints);
}
