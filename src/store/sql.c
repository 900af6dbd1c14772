#include "store/sql.h"

#include "store/deferred.h"

#define PATIENCE_US (60 * G_USEC_PER_SEC)
#define PAUSE_US 500

/* SQLite's own pauses grow to 100 ms, which is longer than a hook may wait. */
int sql_wait(void *data, int tries)
{
    store_t *store = data;

    if (tries == 0)
        store->waiting_since = g_get_monotonic_time();
    g_usleep(PAUSE_US);
    return g_get_monotonic_time() - store->waiting_since < PATIENCE_US;
}

static const char *remedy(int code)
{
    switch (code & 0xff) {
    case SQLITE_FULL:
    case SQLITE_IOERR:
        return "; if the disk is full, make room and run the command again: nothing stored is lost";
    case SQLITE_INTERRUPT:
        return "; it took longer than the server allows, so ask for less";
    case SQLITE_BUSY:
        return "; another command has been writing to it for too long";
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
        return "; the store and its folder must be writable by you";
    default:
        return "";
    }
}

static const char *name_of(const store_t *store)
{
    return store->path ? store->path : "the temporary store";
}

void sql_note_failure(store_t *store)
{
    if (!store->failure)
        g_set_error(&store->failure, COREHOUR_ERROR, ERROR_FAILED, "%s: %s%s", name_of(store),
                    sqlite3_errmsg(store->db), remedy(sqlite3_errcode(store->db)));
}

void sql_note_damage(store_t *store)
{
    if (!store->failure)
        g_set_error(&store->failure, COREHOUR_ERROR, ERROR_FAILED,
                    "%s is damaged; restore a backup, or import the logs into a new store", name_of(store));
}

static sqlite3_stmt *prepared(store_t *store, const char *text)
{
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, text);

    if (statement)
        sqlite3_reset(statement);
    else if (sqlite3_prepare_v3(store->db, text, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) ==
             SQLITE_OK)
        g_hash_table_insert(store->statements, (void *)text, statement);
    return statement;
}

static int bind_next(sqlite3_stmt *statement, int place, char kind, va_list *arguments)
{
    if (kind == 't')
        return sqlite3_bind_text(statement, place, va_arg(*arguments, const char *), -1, SQLITE_STATIC);
    if (kind == 'b') {
        const struct bytes *bytes = va_arg(*arguments, const struct bytes *);
        return sqlite3_bind_blob64(statement, place, bytes->length ? bytes->data : NULL, bytes->length,
                                   SQLITE_STATIC);
    }
    int64_t number = va_arg(*arguments, int64_t);
    return kind == 'n' && !is_known(number) ? sqlite3_bind_null(statement, place)
                                            : sqlite3_bind_int64(statement, place, number);
}

sqlite3_stmt *sql_start(store_t *store, const char *text, const char *kinds, ...)
{
    va_list arguments;

    deferred_write_for(store, text);
    sqlite3_stmt *statement = store->failure ? NULL : prepared(store, text);
    va_start(arguments, kinds);
    for (int i = 0; statement && kinds[i]; i++)
        if (bind_next(statement, i + 1, kinds[i], &arguments) != SQLITE_OK)
            statement = NULL;
    va_end(arguments);
    if (!statement)
        sql_note_failure(store);
    return statement;
}

bool sql_row(store_t *store, sqlite3_stmt *statement)
{
    int status = store->failure ? SQLITE_DONE : sqlite3_step(statement);

    if (status == SQLITE_ROW)
        return true;
    if (status != SQLITE_DONE)
        sql_note_failure(store);
    sqlite3_reset(statement);
    return false;
}

int64_t sql_first_number(store_t *store, sqlite3_stmt *statement)
{
    int64_t number = sql_row(store, statement) ? sql_quantity(statement, 0) : UNKNOWN;

    sqlite3_reset(statement);
    return number;
}

struct bytes sql_bytes(sqlite3_stmt *statement, int column)
{
    const char *data = sqlite3_column_blob(statement, column);

    return (struct bytes){ data ? data : "", (size_t)sqlite3_column_bytes(statement, column) };
}

int64_t sql_quantity(sqlite3_stmt *statement, int column)
{
    return sqlite3_column_type(statement, column) == SQLITE_NULL ? UNKNOWN
                                                                 : sqlite3_column_int64(statement, column);
}

const char *sql_text(store_t *store, sqlite3_stmt *statement, int column)
{
    const char *text = (const char *)sqlite3_column_text(statement, column);

    return text && *text ? store_keep(store, text) : NULL;
}

void sql_script(store_t *store, const char *text)
{
    deferred_write_for(store, NULL);
    if (!store->failure && sqlite3_exec(store->db, text, NULL, NULL, NULL) != SQLITE_OK)
        sql_note_failure(store);
}
