#include "db/sqlite/statement.h"

#include "base/hash.h"
#include "db/deferred.h"
#include "db/sql.h"

#include <string.h>

#define MAX_INSERTIONS 256
#define MAX_VARIABLES 999 /* in one statement, before SQLite 3.32 */

struct statement {
    struct sql base;
    sqlite3_stmt *handle;
    GPtrArray *tables;            /* the names of those that it uses */
    int indexes[SQL_MAX_COLUMNS]; /* of $1, $2 and so on, which SQLite numbers as they first appear */
};

/* A statement that inserts many rows. All but the handle is its key. */
struct insertion {
    const struct bulk *bulk;
    size_t rows;
    uint64_t shared; /* the columns that have one value in all the rows, which is then bound only once */
    sqlite3_stmt *handle;
};

#define INSERTION_KEY_SIZE offsetof(struct insertion, handle)

static sqlite3_stmt *handle_of(sql_t *statement)
{
    return ((struct statement *)statement)->handle;
}

const char *sqlite_remedy(int code)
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
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return "; if it was a store, it is damaged: restore a backup, or import the logs into a new one";
    default:
        return "";
    }
}

bool sqlite_check(store_t *store, int status)
{
    sqlite3 *db = sqlite_db_of(store);

    if (status != SQLITE_OK)
        sql_note_failure(store, sqlite3_errmsg(db), sqlite_remedy(sqlite3_errcode(db)));
    return status == SQLITE_OK;
}

int sqlite_note_table(void *connection, int action, const char *table, G_GNUC_UNUSED const char *column,
                      G_GNUC_UNUSED const char *database, G_GNUC_UNUSED const char *trigger)
{
    GPtrArray *tables = ((struct sqlite_connection *)connection)->used_tables;
    const bool uses_table = action == SQLITE_READ || action == SQLITE_INSERT || action == SQLITE_UPDATE ||
                            action == SQLITE_DELETE;

    if (tables && uses_table && !g_ptr_array_find_with_equal_func(tables, table, g_str_equal, NULL))
        g_ptr_array_add(tables, g_strdup(table));
    return SQLITE_OK;
}

/* Returns NULL on failure. */
static sqlite3_stmt *prepare(store_t *store, const char *text)
{
    sqlite3_stmt *handle = NULL;

    sqlite_check(store,
                 sqlite3_prepare_v3(sqlite_db_of(store), text, -1, SQLITE_PREPARE_PERSISTENT, &handle, NULL));
    return handle;
}

static void statement_free(void *data)
{
    struct statement *statement = data;

    sqlite3_finalize(statement->handle);
    g_ptr_array_unref(statement->tables);
    g_free(statement);
}

/* Returns the statement with this text, ready to be bound, or NULL on failure. */
static struct statement *statement_for(store_t *store, const char *text)
{
    struct sqlite_connection *connection = store->connection;

    if (!connection->statements)
        connection->statements = g_hash_table_new_full(NULL, NULL, NULL, statement_free);
    struct statement *statement = g_hash_table_lookup(connection->statements, text);
    if (statement) {
        sqlite3_reset(statement->handle);
        return statement;
    }

    statement = g_new0(struct statement, 1);
    statement->base.engine = store->engine;
    statement->tables = g_ptr_array_new_with_free_func(g_free);
    connection->used_tables = statement->tables;
    statement->handle = prepare(store, text);
    connection->used_tables = NULL;
    if (!statement->handle) {
        statement_free(statement);
        return NULL;
    }
    for (int i = 0; i < MIN(sqlite3_bind_parameter_count(statement->handle), SQL_MAX_COLUMNS); i++) {
        char name[16];
        g_snprintf(name, sizeof name, "$%d", i + 1);
        statement->indexes[i] = sqlite3_bind_parameter_index(statement->handle, name);
    }
    g_hash_table_insert(connection->statements, (void *)text, statement);
    return statement;
}

static inline int bind_value(sqlite3_stmt *handle, int index, const struct sql_value *value)
{
    if (value->is_null)
        return sqlite3_bind_null(handle, index);
    if (value->type == SQL_TEXT)
        return sqlite3_bind_text(handle, index, value->text, -1, SQLITE_STATIC);
    if (value->type == SQL_BLOB)
        return sqlite3_bind_blob64(handle, index, value->bytes.data, value->bytes.length, SQLITE_STATIC);
    return sqlite3_bind_int64(handle, index, value->number);
}

sql_t *sqlite_start(store_t *store, const char *text, const struct sql_value *values, int count)
{
    struct statement *statement = statement_for(store, text);

    if (!statement)
        return NULL;
    if (count != sqlite3_bind_parameter_count(statement->handle))
        sql_note_failure(store, "a bug gave this statement too many or too few arguments: ", text);
    if (deferred_waits_for(store, statement->tables))
        sql_note_failure(store, "a bug left rows unwritten before this statement: ", text);
    for (int i = 0; i < count && !store->failure; i++)
        sqlite_check(store, bind_value(statement->handle, statement->indexes[i], &values[i]));
    return store->failure ? NULL : &statement->base;
}

int64_t sqlite_insert(store_t *store, const char *text, const struct sql_value *values, int count)
{
    sql_row(store, sqlite_start(store, text, values, count));
    return sqlite3_last_insert_rowid(sqlite_db_of(store));
}

bool sqlite_step(store_t *store, sql_t *statement)
{
    int status = sqlite3_step(handle_of(statement));

    if (status != SQLITE_ROW && status != SQLITE_DONE)
        sqlite_check(store, status);
    return status == SQLITE_ROW;
}

void sqlite_reset(sql_t *statement)
{
    sqlite3_reset(handle_of(statement));
}

int64_t sqlite_number(sql_t *statement, int column, int64_t if_null)
{
    /* SQLite itself reads NULL as 0. */
    if (if_null != 0 && sqlite3_column_type(handle_of(statement), column) == SQLITE_NULL)
        return if_null;
    return sqlite3_column_int64(handle_of(statement), column);
}

struct bytes sqlite_bytes(sql_t *statement, int column)
{
    const char *data = sqlite3_column_blob(handle_of(statement), column);

    return (struct bytes){ .data = data ? data : "",
                           .length = (size_t)sqlite3_column_bytes(handle_of(statement), column) };
}

const char *sqlite_text(sql_t *statement, int column)
{
    return (const char *)sqlite3_column_text(handle_of(statement), column);
}

static guint hash_insertion(const void *key)
{
    return hash_words(key, INSERTION_KEY_SIZE);
}

static gboolean is_same_insertion(const void *a, const void *b)
{
    return memcmp(a, b, INSERTION_KEY_SIZE) == 0;
}

static void insertion_free(void *insertion)
{
    sqlite3_finalize(((struct insertion *)insertion)->handle);
    g_free(insertion);
}

/* The first row's values are ?1, ?2 and so on. Later rows name those for the shared columns. */
static char *write_insertion(const struct insertion *insertion)
{
    const struct bulk *bulk = insertion->bulk;
    g_autofree char *columns = bulk_column_list(bulk);
    /* A failure rolls everything back anyway, so SQLite need not copy pages to undo a statement. */
    GString *text = g_string_new(bulk->replaces ? "REPLACE" : "INSERT OR FAIL");

    g_string_append_printf(text, " INTO %s (%s) VALUES ", bulk->table, columns);
    for (size_t row = 0; row < insertion->rows; row++) {
        g_string_append(text, row > 0 ? ",(" : "(");
        for (size_t column = 0; bulk->columns[column]; column++) {
            g_string_append(text, column > 0 ? ",?" : "?");
            if (insertion->shared >> column & 1)
                append_integer(text, (int64_t)column + 1, 1);
        }
        g_string_append_c(text, ')');
    }
    return g_string_free(text, FALSE);
}

/* Texts are compared by address, and blobs count as the same only if they are NULL. */
static bool is_shared(const struct bulk_rows *rows, size_t column)
{
    const struct sql_value *first = &rows->values[column];

    for (size_t row = 1; row < rows->count; row++) {
        const struct sql_value *value = &rows->values[row * rows->width + column];
        if (value->is_null && first->is_null)
            continue;
        if (value->is_null || first->is_null || value->type == SQL_BLOB)
            return false;
        if (value->type == SQL_TEXT ? value->text != first->text : value->number != first->number)
            return false;
    }
    return true;
}

/* Returns the statement that fits these rows, or NULL on failure. */
static const struct insertion *insertion_for(store_t *store, const struct bulk_rows *rows)
{
    struct sqlite_connection *connection = store->connection;
    struct insertion key = { .bulk = rows->bulk, .rows = rows->count };

    if (!connection->insertions)
        connection->insertions =
            g_hash_table_new_full(hash_insertion, is_same_insertion, insertion_free, NULL);
    /* Each variant is a statement to prepare and keep, so only full batches get one. */
    if (rows->count == SQLITE_ROWS_AT_ONCE && g_hash_table_size(connection->insertions) < MAX_INSERTIONS)
        for (size_t column = 0; column < rows->width; column++)
            if (is_shared(rows, column))
                key.shared |= UINT64_C(1) << column;
    struct insertion *insertion = g_hash_table_lookup(connection->insertions, &key);
    if (insertion)
        return insertion;

    g_autofree char *text = write_insertion(&key);
    key.handle = prepare(store, text);
    if (!key.handle)
        return NULL;
    insertion = g_new(struct insertion, 1);
    *insertion = key;
    g_hash_table_add(connection->insertions, insertion);
    return insertion;
}

static void insert_at_once(store_t *store, const struct bulk_rows *rows)
{
    const struct insertion *insertion = insertion_for(store, rows);
    int index = 0, status = SQLITE_OK;

    if (!insertion)
        return;
    for (size_t row = 0; row < rows->count; row++)
        for (size_t column = 0; column < rows->width && status == SQLITE_OK; column++)
            if (row == 0 || !(insertion->shared >> column & 1))
                status = bind_value(insertion->handle, ++index, &rows->values[row * rows->width + column]);
    if (status == SQLITE_OK)
        status = sqlite3_step(insertion->handle);
    if (status != SQLITE_DONE)
        sqlite_check(store, status);
    sqlite3_reset(insertion->handle);
}

/* Many rows to a statement take SQLite half the time. */
void sqlite_insert_rows(store_t *store, const struct bulk_rows *rows)
{
    struct bulk_rows part = *rows;

    for (size_t done = 0; done < rows->count && !store->failure; done += part.count) {
        part.values = rows->values + done * rows->width;
        part.count = MIN(rows->count - done, MAX_VARIABLES / rows->width);
        insert_at_once(store, &part);
    }
}
