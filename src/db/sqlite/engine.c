#include "db/sqlite/engine.h"

#include "db/sql.h"
#include "db/sqlite/statement.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define APPLICATION_ID 1668248168 /* "corh" */
#define TIMEOUT_US (60 * G_USEC_PER_SEC)
#define PAUSE_US 500
#define STEPS_PER_LOOK 100000 /* of SQLite's, between two looks at the clock */
#define LARGE_CACHE "PRAGMA cache_size = -32768"
#define SMALL_CACHE "PRAGMA cache_size = -1024"

/*
 * Pauses, and returns false once a minute has passed since the try numbered 0, or if the store is
 * interrupted. SQLite's own pauses grow to 100 ms, which is longer than a hook may wait.
 */
static int wait_a_moment(void *data, int tries)
{
    const store_t *store = data;
    struct sqlite_connection *connection = store->connection;

    if (tries == 0)
        connection->waiting_since_us = g_get_monotonic_time();
    g_usleep(PAUSE_US);
    return !sql_is_interrupted(store) && g_get_monotonic_time() - connection->waiting_since_us < TIMEOUT_US;
}

static int is_overdue(void *store)
{
    return sql_is_overdue(store);
}

static void is_marked(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **arguments)
{
    const char *marks = sqlite3_value_blob(arguments[0]);
    size_t index = (size_t)sqlite3_value_int64(arguments[1]);

    sqlite3_result_int(context, index >= (size_t)sqlite3_value_bytes(arguments[0]) || marks[index]);
}

static void greatest(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **arguments)
{
    sqlite3_result_int64(context, MAX(sqlite3_value_int64(arguments[0]), sqlite3_value_int64(arguments[1])));
}

static void least(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **arguments)
{
    sqlite3_result_int64(context, MIN(sqlite3_value_int64(arguments[0]), sqlite3_value_int64(arguments[1])));
}

/* Defines an SQL function of two arguments. */
static void define(store_t *store, const char *name,
                   void (*function)(sqlite3_context *, int, sqlite3_value **))
{
    sqlite_check(store, sqlite3_create_function(sqlite_db_of(store), name, 2, SQLITE_UTF8, NULL, function,
                                                NULL, NULL));
}

static void open_file(store_t *store, const char *path, bool may_create)
{
    struct sqlite_connection *connection = g_new0(struct sqlite_connection, 1);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (may_create ? SQLITE_OPEN_CREATE : 0);
    g_autofree char *name = NULL;

    /* "./" keeps SQLite from giving a name such as ":memory:" or "file:x" its special meaning. */
    if (path)
        name = g_strconcat(*path == '/' ? "" : "./", path, NULL);
    store->connection = connection;
    store->name = g_strdup(path);
    connection->turn_file = -1;
    /* The statistics would take a lock, shared by all threads, for each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (!sqlite_check(store, sqlite3_open_v2(name ? name : "", &connection->db, flags, NULL)))
        return;
    sqlite3_busy_handler(connection->db, wait_a_moment, store);
    sqlite3_progress_handler(connection->db, STEPS_PER_LOOK, is_overdue, store);
    checkpoints_take_over(&connection->checkpoints, connection->db);
    sqlite3_set_authorizer(connection->db, sqlite_note_table, connection);
    define(store, "is_marked", is_marked);
    define(store, "greatest", greatest);
    define(store, "least", least);
    sql_script(store, LARGE_CACHE);
}

static void close_file(store_t *store)
{
    struct sqlite_connection *connection = store->connection;

    checkpoints_finish(&connection->checkpoints);
    g_clear_pointer(&connection->statements, g_hash_table_unref);
    g_clear_pointer(&connection->insertions, g_hash_table_unref);
    sqlite3_close(connection->db);
    if (connection->turn_file >= 0)
        close(connection->turn_file);
    g_free(connection);
}

static struct contents inspect(store_t *store)
{
    return (struct contents){ .is_empty = sql_number(store, "SELECT count(*) FROM sqlite_master") == 0,
                              .is_ours = sql_number(store, "PRAGMA application_id") == APPLICATION_ID,
                              .format = sql_number(store, "PRAGMA user_version") };
}

/* SQLite does not wait here for another process that is making the same store, so this does. */
static void turn_wal_on(store_t *store)
{
    for (int tries = 0;; tries++) {
        int status = sqlite3_exec(sqlite_db_of(store), "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
        if (status != SQLITE_BUSY || !wait_a_moment(store, tries)) {
            sqlite_check(store, status);
            return;
        }
    }
}

static void begin_migrating(store_t *store)
{
    sql_script(store, "PRAGMA page_size = 8192");
    if (!store_is_scratch(store))
        turn_wal_on(store);
    store_begin(store, BEGIN_WRITE);
}

static void set_format(store_t *store, int64_t format)
{
    g_autofree char *script =
        g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID, (int)format);

    sql_script(store, script);
}

/*
 * SQLite has no queue for writers, so an import would starve the others. A writer locks the file STORE-turn
 * while it waits, which keeps the import from starting its next transaction first. That is only a courtesy,
 * so a file that cannot be opened counts as free. Returns false, with errno set, if flock() fails.
 */
static bool lock_turn(store_t *store, int operation)
{
    struct sqlite_connection *connection = store->connection;

    if (connection->turn_file < 0 && !store_is_scratch(store)) {
        g_autofree char *path = g_strconcat(store->name, "-turn", NULL);
        connection->turn_file = open(path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);
    }
    return connection->turn_file < 0 || flock(connection->turn_file, operation | LOCK_NB) == 0;
}

static bool is_wanted(store_t *store)
{
    if (!lock_turn(store, LOCK_EX))
        return true;
    lock_turn(store, LOCK_UN);
    return false;
}

/*
 * A writer's cache saves it from writing a page twice. A reader gains little over the kernel's cache, and the
 * server has many readers.
 */
static void fit_cache(store_t *store, bool only_reads)
{
    struct sqlite_connection *connection = store->connection;

    if (connection->has_small_cache != only_reads)
        sql_script(store, only_reads ? SMALL_CACHE : LARGE_CACHE);
    connection->has_small_cache = only_reads;
}

static void begin(store_t *store, enum begin kind)
{
    struct sqlite_connection *connection = store->connection;

    connection->checkpoints.is_importing = kind == BEGIN_IMPORT;
    fit_cache(store, kind == BEGIN_READ);
    if (kind == BEGIN_READ) {
        sql_script(store, "BEGIN");
        return;
    }
    sql_script(store, kind == BEGIN_WRITE ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    for (int tries = 0; !lock_turn(store, LOCK_EX); tries++)
        if (errno != EWOULDBLOCK || !wait_a_moment(store, tries))
            break;
    sql_script(store, "BEGIN IMMEDIATE");
    lock_turn(store, LOCK_UN);
}

static void run_script(store_t *store, const char *text)
{
    sqlite_check(store, sqlite3_exec(sqlite_db_of(store), text, NULL, NULL, NULL));
}

static void commit(store_t *store)
{
    run_script(store, "COMMIT");
}

static void rollback(store_t *store)
{
    sqlite3 *db = sqlite_db_of(store);

    for (sqlite3_stmt *each = sqlite3_next_stmt(db, NULL); each; each = sqlite3_next_stmt(db, each))
        sqlite3_reset(each);
    if (!sqlite3_get_autocommit(db))
        sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL);
}

static int64_t changes(store_t *store)
{
    return sqlite3_changes(sqlite_db_of(store));
}

int64_t sqlite_count_faults(store_t *store)
{
    sql_t *rows = sql_start(store, "PRAGMA integrity_check");
    int64_t faults = 0;

    while (sql_row(store, rows))
        if (g_strcmp0(sql_lent_text(rows, 0), "ok") != 0)
            faults++;
    return faults;
}

/* It takes one step, which is one read transaction, so writers neither wait nor make it start over. */
void sqlite_copy_pages(store_t *from, store_t *to)
{
    if (to->failure)
        return;
    sqlite3_backup *backup = sqlite3_backup_init(sqlite_db_of(to), "main", sqlite_db_of(from), "main");
    int status = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;

    sqlite3_backup_finish(backup);
    if (status != SQLITE_DONE)
        sql_note_failure(to, sqlite3_errstr(status), sqlite_remedy(status));
}

const struct engine sqlite_engine = {
    .name = "sqlite",
    .counters = "sqlite_sequence",
    .open = open_file,
    .close = close_file,
    .inspect = inspect,
    .begin_migrating = begin_migrating,
    .set_format = set_format,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .is_wanted = is_wanted,
    .script = run_script,
    .start = sqlite_start,
    .insert = sqlite_insert,
    .step = sqlite_step,
    .reset = sqlite_reset,
    .number = sqlite_number,
    .bytes = sqlite_bytes,
    .text = sqlite_text,
    .changes = changes,
    .insert_rows = sqlite_insert_rows,
    .rows_at_once = SQLITE_ROWS_AT_ONCE,
};
