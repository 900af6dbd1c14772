/* The engine for a store in one SQLite file. */
#include "base/hash.h"
#include "db/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define APPLICATION_ID 1668248168 /* "corh" */
#define TIMEOUT_US (60 * G_USEC_PER_SEC)
#define PAUSE_US 500
#define STEPS_PER_LOOK 100000 /* of SQLite's, between two looks at the clock */
#define ROWS_AT_ONCE 64
#define MAX_INSERTIONS 256
#define MAX_VARIABLES 999 /* in one statement, before SQLite 3.32 */

struct connection {
    sqlite3 *db;
    int turnstile; /* a locked file; -1 until a write needs it */
    int64_t waiting_since;
    GHashTable *statements; /* by the address of their text */
    GHashTable *insertions; /* struct insertion */
};

struct statement {
    struct sql base;
    sqlite3_stmt *handle;
};

/* A statement that inserts many rows. */
struct insertion {
    const struct bulk *bulk;
    size_t rows;
    uint64_t shared; /* columns that have one value in all the rows, which is then bound once */
    char *text;
};

#define INSERTION_KEY_SIZE offsetof(struct insertion, text)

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
    g_free(((struct insertion *)insertion)->text);
    g_free(insertion);
}

static struct connection *connection_of(const store_t *store)
{
    return store->connection;
}

static sqlite3 *db_of(const store_t *store)
{
    return connection_of(store)->db;
}

static sqlite3_stmt *handle_of(sql_t *statement)
{
    return ((struct statement *)statement)->handle;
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
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return "; if it was a store, it is damaged: restore a backup, or import the logs into a new one";
    default:
        return "";
    }
}

static bool check(store_t *store, int status)
{
    if (status != SQLITE_OK)
        sql_note_failure(store, sqlite3_errmsg(db_of(store)), remedy(sqlite3_errcode(db_of(store))));
    return status == SQLITE_OK;
}

/*
 * Pauses, and is false once a minute has passed since the try numbered 0. SQLite's own pauses grow to 100 ms,
 * which is longer than a hook may wait.
 */
static int wait_a_moment(void *data, int tries)
{
    struct connection *connection = data;

    if (tries == 0)
        connection->waiting_since = g_get_monotonic_time();
    g_usleep(PAUSE_US);
    return g_get_monotonic_time() - connection->waiting_since < TIMEOUT_US;
}

static int is_overdue(void *store)
{
    return sql_is_overdue(store);
}

static void is_marked(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **arguments)
{
    const char *marks = sqlite3_value_blob(arguments[0]);
    size_t place = (size_t)sqlite3_value_int64(arguments[1]);

    sqlite3_result_int(context, place >= (size_t)sqlite3_value_bytes(arguments[0]) || marks[place]);
}

static void greatest(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **arguments)
{
    sqlite3_result_int64(context, MAX(sqlite3_value_int64(arguments[0]), sqlite3_value_int64(arguments[1])));
}

static void least(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **arguments)
{
    sqlite3_result_int64(context, MIN(sqlite3_value_int64(arguments[0]), sqlite3_value_int64(arguments[1])));
}

static void define(store_t *store, const char *name,
                   void (*function)(sqlite3_context *, int, sqlite3_value **))
{
    check(store, sqlite3_create_function(db_of(store), name, 2, SQLITE_UTF8, NULL, function, NULL, NULL));
}

static void statement_free(void *statement)
{
    sqlite3_finalize(handle_of(statement));
    g_free(statement);
}

static void open_file(store_t *store, const char *path, bool may_create)
{
    struct connection *connection = store->connection = g_new0(struct connection, 1);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (may_create ? SQLITE_OPEN_CREATE : 0);
    /* The prefix keeps SQLite from taking a name such as ":memory:" or "file:x" for a request. */
    g_autofree char *name = !path ? g_strdup("") : g_strconcat(*path == '/' ? "" : "./", path, NULL);

    store->name = g_strdup(path);
    connection->turnstile = -1;
    connection->statements = g_hash_table_new_full(NULL, NULL, NULL, statement_free);
    connection->insertions = g_hash_table_new_full(hash_insertion, is_same_insertion, insertion_free, NULL);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (!check(store, sqlite3_open_v2(name, &connection->db, flags, NULL)))
        return;
    sqlite3_busy_handler(connection->db, wait_a_moment, connection);
    sqlite3_progress_handler(connection->db, STEPS_PER_LOOK, is_overdue, store);
    define(store, "is_marked", is_marked);
    define(store, "greatest", greatest);
    define(store, "least", least);
    sql_script(store, "PRAGMA cache_size = -32768");
}

static void close_file(store_t *store)
{
    struct connection *connection = connection_of(store);

    g_hash_table_unref(connection->statements);
    g_hash_table_unref(connection->insertions);
    sqlite3_close(connection->db);
    if (connection->turnstile >= 0)
        close(connection->turnstile);
    g_free(connection);
}

static struct contents inspect(store_t *store)
{
    return (struct contents){ sql_number(store, "SELECT count(*) FROM sqlite_master", "") == 0,
                              sql_number(store, "PRAGMA application_id", "") == APPLICATION_ID,
                              sql_number(store, "PRAGMA user_version", "") };
}

static void begin_migrating(store_t *store)
{
    sql_script(store, "PRAGMA page_size = 8192");
    /* SQLite does not wait here for another process that is making the same store. */
    for (int tries = 0, status = SQLITE_BUSY; store->name && status == SQLITE_BUSY; tries++) {
        status = sqlite3_exec(db_of(store), "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
        if (status != SQLITE_BUSY || !wait_a_moment(store->connection, tries)) {
            check(store, status);
            break;
        }
    }
    store_begin(store, BEGIN_WRITE);
}

static void migrate(store_t *store, const char *script, int64_t new_version)
{
    g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             APPLICATION_ID, (int)new_version);

    sql_script(store, script);
    sql_script(store, stamp);
}

/*
 * SQLite has no queue for writers, so an import would starve the others. A writer holds this lock while it
 * waits, which keeps the import from starting its next transaction first. It is only a courtesy.
 */
static int turn(store_t *store, int operation)
{
    struct connection *connection = connection_of(store);

    if (connection->turnstile < 0 && store->name) {
        g_autofree char *path = g_strconcat(store->name, "-turn", NULL);
        connection->turnstile = open(path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);
    }
    return connection->turnstile < 0 ? 0 : flock(connection->turnstile, operation | LOCK_NB);
}

static bool is_wanted(store_t *store)
{
    return turn(store, LOCK_EX) != 0 || turn(store, LOCK_UN) != 0;
}

static void begin(store_t *store, enum begin kind)
{
    if (kind == BEGIN_READ) {
        sql_script(store, "BEGIN");
        return;
    }
    sql_script(store, kind == BEGIN_WRITE ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    for (int tries = 0;
         turn(store, LOCK_EX) != 0 && errno == EWOULDBLOCK && wait_a_moment(store->connection, tries);)
        tries = 1;
    sql_script(store, "BEGIN IMMEDIATE");
    turn(store, LOCK_UN);
}

static void run_script(store_t *store, const char *text)
{
    check(store, sqlite3_exec(db_of(store), text, NULL, NULL, NULL));
}

static void commit(store_t *store)
{
    run_script(store, "COMMIT");
}

static void rollback(store_t *store)
{
    for (sqlite3_stmt *open = NULL; (open = sqlite3_next_stmt(db_of(store), open));)
        sqlite3_reset(open);
    if (!sqlite3_get_autocommit(db_of(store)))
        sqlite3_exec(db_of(store), "ROLLBACK", NULL, NULL, NULL);
}

static sql_t *prepared(store_t *store, const char *text)
{
    struct statement *statement = g_hash_table_lookup(connection_of(store)->statements, text);
    sqlite3_stmt *handle;

    if (statement) {
        sqlite3_reset(statement->handle);
        return &statement->base;
    }
    if (!check(store, sqlite3_prepare_v3(db_of(store), text, -1, SQLITE_PREPARE_PERSISTENT, &handle, NULL)))
        return NULL;
    statement = g_new(struct statement, 1);
    *statement = (struct statement){ { &sqlite_engine }, handle };
    g_hash_table_insert(connection_of(store)->statements, (void *)text, statement);
    return &statement->base;
}

static inline int bind_value(sqlite3_stmt *handle, int place, char kind, const union sql_value *value)
{
    /* SQLite gives a row the same id, and is quicker when it chooses. */
    if (kind == 'r' || sql_is_null(kind, value))
        return sqlite3_bind_null(handle, place);
    if (kind == 't')
        return sqlite3_bind_text(handle, place, value->text, -1, SQLITE_STATIC);
    if (kind == 'b')
        return sqlite3_bind_blob64(handle, place, value->bytes.data, value->bytes.length, SQLITE_STATIC);
    return sqlite3_bind_int64(handle, place, value->number);
}

static sql_t *start(store_t *store, const char *text, const char *kinds, const union sql_value *values)
{
    sql_t *statement = prepared(store, text);

    for (int i = 0; statement && kinds[i]; i++)
        if (!check(store, bind_value(handle_of(statement), i + 1, kinds[i], &values[i])))
            return NULL;
    return statement;
}

static bool step(store_t *store, sql_t *statement)
{
    int status = sqlite3_step(handle_of(statement));

    if (status != SQLITE_ROW && status != SQLITE_DONE)
        check(store, status);
    return status == SQLITE_ROW;
}

static void reset(sql_t *statement)
{
    sqlite3_reset(handle_of(statement));
}

static int64_t number_at(sql_t *statement, int column, int64_t if_null)
{
    return if_null != 0 && sqlite3_column_type(handle_of(statement), column) == SQLITE_NULL
               ? if_null
               : sqlite3_column_int64(handle_of(statement), column);
}

static struct bytes bytes_at(sql_t *statement, int column)
{
    const char *data = sqlite3_column_blob(handle_of(statement), column);

    return (struct bytes){ data ? data : "", (size_t)sqlite3_column_bytes(handle_of(statement), column) };
}

static const char *text_at(sql_t *statement, int column)
{
    return (const char *)sqlite3_column_text(handle_of(statement), column);
}

static int64_t changes(store_t *store)
{
    return sqlite3_changes(db_of(store));
}

static int64_t insert(store_t *store, const char *text, const char *kinds, const union sql_value *values)
{
    sql_row(store, start(store, text, kinds, values));
    return sqlite3_last_insert_rowid(db_of(store));
}

/* The first row's values are ?1, ?2 and so on. */
static char *write_insertion(const struct insertion *insertion)
{
    const struct bulk *bulk = insertion->bulk;
    /* A failure rolls everything back anyway, so SQLite need not copy pages to undo a statement. */
    GString *text = g_string_new(bulk->replaces ? "REPLACE" : "INSERT OR FAIL");

    g_string_append_printf(text, " INTO %s (%s) VALUES ", bulk->table, bulk->columns);
    for (size_t row = 0; row < insertion->rows; row++) {
        g_string_append(text, row ? ",(" : "(");
        for (size_t column = 0; bulk->kinds[column]; column++) {
            g_string_append(text, column ? ",?" : "?");
            if (insertion->shared >> column & 1)
                append_integer(text, (int64_t)column + 1, 1);
        }
        g_string_append_c(text, ')');
    }
    return g_string_free(text, FALSE);
}

static const char *text_of(store_t *store, struct insertion key)
{
    struct insertion *insertion = g_hash_table_lookup(connection_of(store)->insertions, &key);

    if (!insertion) {
        key.text = write_insertion(&key);
        insertion = memcpy(g_new(struct insertion, 1), &key, sizeof key);
        g_hash_table_add(connection_of(store)->insertions, insertion);
    }
    return insertion->text;
}

static bool is_shared(char kind, const union sql_value *column, size_t width, size_t rows)
{
    for (const union sql_value *value = column + width; kind != 'r' && value < column + rows * width;
         value += width)
        if (kind == 'b'   ? value->bytes.length > 0 || column->bytes.length > 0
            : kind == 't' ? value->text != column->text
                          : value->number != column->number)
            return false;
    return true;
}

static void insert_at_once(store_t *store, const struct bulk *bulk, const union sql_value *values,
                           size_t rows)
{
    struct insertion key = { bulk, rows };
    size_t width = strlen(bulk->kinds);
    int place = (int)width, status = SQLITE_OK;

    /* Each variant is a statement to prepare and keep. */
    if (rows == ROWS_AT_ONCE && g_hash_table_size(connection_of(store)->insertions) < MAX_INSERTIONS)
        for (size_t column = 0; column < width; column++)
            key.shared |= (uint64_t)is_shared(bulk->kinds[column], values + column, width, rows) << column;
    sql_t *statement = start(store, text_of(store, key), bulk->kinds, values);
    for (size_t row = 1; statement && row < rows; row++)
        for (size_t column = 0; column < width && status == SQLITE_OK; column++)
            if (!(key.shared >> column & 1))
                status = bind_value(handle_of(statement), ++place, bulk->kinds[column],
                                    &values[row * width + column]);
    check(store, status);
    sql_row(store, statement);
}

/* Many rows to a statement take SQLite half the time. */
static void insert_rows(store_t *store, const struct bulk *bulk, const union sql_value *values, size_t rows)
{
    size_t width = strlen(bulk->kinds);

    for (size_t done = 0, count; done < rows; done += count) {
        count = MIN(rows - done, MAX_VARIABLES / width);
        insert_at_once(store, bulk, values + done * width, count);
    }
}

int64_t sqlite_count_faults(store_t *store)
{
    int64_t faults = 0;

    for (sql_t *rows = sql_start(store, "PRAGMA integrity_check", ""); sql_row(store, rows);)
        faults += g_strcmp0(sql_lent_text(rows, 0), "ok") != 0;
    return faults;
}

/* In one step, which is one read transaction, so writers neither wait nor make it start over. */
void sqlite_copy_pages(store_t *from, store_t *to)
{
    sqlite3_backup *backup = to->failure ? NULL : sqlite3_backup_init(db_of(to), "main", db_of(from), "main");
    int status = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;

    sqlite3_backup_finish(backup);
    if (status != SQLITE_DONE)
        sql_note_failure(to, sqlite3_errstr(status), remedy(status));
}

const struct engine sqlite_engine = {
    .open = open_file,
    .close = close_file,
    .inspect = inspect,
    .begin_migrating = begin_migrating,
    .migrate = migrate,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .is_wanted = is_wanted,
    .script = run_script,
    .start = start,
    .step = step,
    .reset = reset,
    .number = number_at,
    .bytes = bytes_at,
    .text = text_at,
    .changes = changes,
    .insert = insert,
    .rows_at_once = ROWS_AT_ONCE,
    .insert_rows = insert_rows,
    .counters = "sqlite_sequence",
};
