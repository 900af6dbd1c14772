/* For src/store/ alone: the connection, and short ways to run a statement on it. */
#pragma once

#include "core/run.h"
#include "store/store.h"

#include <sqlite3.h>

struct store {
    sqlite3 *db;
    char *path;    /* NULL for a scratch store */
    int turnstile; /* a locked file; -1 until a write needs it */
    int64_t waiting_since, deadline;
    GError *failure;
    GHashTable *statements; /* by the address of their text */

    /* These last for one transaction. */
    GPtrArray *profiles;     /* by id */
    GHashTable *profile_ids; /* by packed form */
    GHashTable *day_changes;
    GHashTable *projects; /* by name; NULL for one that is not there */
    GStringChunk *texts;
    GPtrArray *deferred;
    int64_t last_entry, entry_day; /* of the journal */
    int64_t last_run, highest_job; /* UNKNOWN until asked for */

    GString *packed, *packed_steps, *packed_profile; /* scratch space */
    GStringChunk *found_bytes;
};

/* A blob's bytes, borrowed. */
struct bytes {
    const char *data;
    size_t length;
};

/*
 * Starts a statement whose text is a literal. Each letter of `kinds` binds an argument: i an int64_t, n the
 * same with UNKNOWN as NULL, t a text, b a const struct bytes * with none as NULL. Returns NULL on failure.
 */
sqlite3_stmt *sql_start(store_t *store, const char *text, const char *kinds, ...);

/* Steps to the next row. After the last, or on failure, it resets the statement. */
bool sql_row(store_t *store, sqlite3_stmt *statement);

#define sql_run(store, ...) ((void)sql_row(store, sql_start(store, __VA_ARGS__)))

/* The first column of the first row; UNKNOWN if there is none or it is NULL. */
int64_t sql_first_number(store_t *store, sqlite3_stmt *statement);
#define sql_number(store, ...) sql_first_number(store, sql_start(store, __VA_ARGS__))

struct bytes sql_bytes(sqlite3_stmt *statement, int column);

/* UNKNOWN for NULL. */
int64_t sql_quantity(sqlite3_stmt *statement, int column);

/* Kept with store_keep(); NULL if it is empty. */
const char *sql_text(store_t *store, sqlite3_stmt *statement, int column);

static inline struct bytes bytes_of(const GString *string)
{
    return (struct bytes){ string->str, string->len };
}

/* Several statements with nothing to bind. */
void sql_script(store_t *store, const char *text);

/* Records SQLite's last error, unless one is recorded already. */
void sql_note_failure(store_t *store);
void sql_note_damage(store_t *store);

/* Pauses, and is false once a minute has passed since the try numbered 0. `data` is the store. */
int sql_wait(void *data, int tries);
