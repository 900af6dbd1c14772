/* Running statements on SQLite. The functions that have no comment are members of struct engine. */
#pragma once

#include "db/engine.h"
#include "db/sqlite/checkpoints.h"

#include <sqlite3.h>

#define SQLITE_ROWS_AT_ONCE 64

/* What `connection` of struct store points to. */
struct sqlite_connection {
    sqlite3 *db;
    struct checkpoints checkpoints;
    bool has_small_cache;
    int turn_file;            /* writers lock it while they wait; -1 until a write needs it */
    int64_t waiting_since_us; /* for another writer */
    GHashTable *statements;   /* by the address of their text; made on first use */
    GHashTable *insertions;   /* the statements that insert many rows; made on first use */
    GPtrArray *used_tables;   /* of the statement that is being prepared; else NULL */
};

/* Returns the store's SQLite handle. */
static inline sqlite3 *sqlite_db_of(const store_t *store)
{
    return ((struct sqlite_connection *)store->connection)->db;
}

/* Returns what a user can do about SQLite's result code, as sql_note_failure() takes it. */
const char *sqlite_remedy(int code);

/* Returns true if the status is SQLITE_OK, and else notes SQLite's last error as the store's failure. */
bool sqlite_check(store_t *store, int status);

/* Is SQLite's authorizer for a connection. It allows everything, and notes the tables in `used_tables`. */
int sqlite_note_table(void *connection, int action, const char *table, const char *column,
                      const char *database, const char *trigger);

sql_t *sqlite_start(store_t *store, const char *text, const struct sql_value *values, int count);
int64_t sqlite_insert(store_t *store, const char *text, const struct sql_value *values, int count);
bool sqlite_step(store_t *store, sql_t *statement);
void sqlite_reset(sql_t *statement);
int64_t sqlite_number(sql_t *statement, int column, int64_t if_null);
struct bytes sqlite_bytes(sql_t *statement, int column);
const char *sqlite_text(sql_t *statement, int column);
void sqlite_insert_rows(store_t *store, const struct bulk_rows *rows);
