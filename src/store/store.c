#include "store/days.h"
#include "store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define STEPS_PER_LOOK 100000 /* of SQLite's, between two looks at the clock */

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static store_t *connect(const char *path, bool for_writing, GError **error)
{
    g_autoptr(store_t) store = g_new0(store_t, 1);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (for_writing ? SQLITE_OPEN_CREATE : 0);
    /* The prefix keeps SQLite from taking a name such as ":memory:" or "file:x" for a request. */
    g_autofree char *name = !path ? g_strdup("") : g_strconcat(*path == '/' ? "" : "./", path, NULL);

    store->path = g_strdup(path);
    store->turnstile = -1;
    store->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    store->packed = g_string_new(NULL);
    store->packed_steps = g_string_new(NULL);
    store->packed_profile = g_string_new(NULL);
    store->found_bytes = g_string_chunk_new(16 * KIB);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (sqlite3_open_v2(name, &store->db, flags, NULL) != SQLITE_OK)
        sql_note_failure(store);
    else
        sqlite3_busy_handler(store->db, sql_wait, store);
    sql_script(store, "PRAGMA cache_size = -32768");
    return schema_prepare(store, for_writing, error) ? g_steal_pointer(&store) : NULL;
}

store_t *store_open(const char *path, bool for_writing, GError **error)
{
    if (for_writing || g_file_test(path, G_FILE_TEST_EXISTS))
        return connect(path, for_writing, error);
    g_set_error(error, COREHOUR_ERROR, ERROR_FAILED,
                "there is no store at %s; `corehour import` or `corehour sync` makes one, and --file, where "
                "a command has it, reads a log without one",
                path);
    return NULL;
}

store_t *store_open_scratch(GError **error)
{
    return connect(NULL, true, error);
}

static void end_transaction(store_t *store)
{
    g_clear_pointer(&store->profile_ids, g_hash_table_unref);
    g_clear_pointer(&store->profiles, g_ptr_array_unref);
    g_clear_pointer(&store->day_changes, g_hash_table_unref);
    g_clear_pointer(&store->deferred, g_ptr_array_unref);
    g_clear_pointer(&store->projects, g_hash_table_unref);
    g_clear_pointer(&store->texts, g_string_chunk_free);
}

void store_close(store_t *store)
{
    if (!store)
        return;
    end_transaction(store);
    g_hash_table_unref(store->statements);
    sqlite3_close(store->db);
    if (store->turnstile >= 0)
        close(store->turnstile);
    g_string_free(store->packed, TRUE);
    g_string_free(store->packed_steps, TRUE);
    g_string_free(store->packed_profile, TRUE);
    g_string_chunk_free(store->found_bytes);
    g_clear_error(&store->failure);
    g_free(store->path);
    g_free(store);
}

bool store_is_scratch(const store_t *store)
{
    return !store->path;
}

/*
 * SQLite has no queue for writers, so an import would starve the others. A writer holds this lock while it
 * waits, which keeps the import from starting its next transaction first. It is only a courtesy.
 */
static int turn(store_t *store, int operation)
{
    if (store->turnstile < 0 && store->path) {
        g_autofree char *path = g_strconcat(store->path, "-turn", NULL);
        store->turnstile = open(path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);
    }
    return store->turnstile < 0 ? 0 : flock(store->turnstile, operation | LOCK_NB);
}

bool store_is_wanted(store_t *store)
{
    return turn(store, LOCK_EX) != 0 || turn(store, LOCK_UN) != 0;
}

void store_begin(store_t *store, enum begin kind)
{
    store->last_run = store->highest_job = store->last_entry = store->entry_day = UNKNOWN;
    if (kind == BEGIN_READ) {
        sql_script(store, "BEGIN");
        return;
    }
    sql_script(store, kind == BEGIN_WRITE ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    for (int tries = 0; turn(store, LOCK_EX) != 0 && errno == EWOULDBLOCK && sql_wait(store, tries);)
        tries = 1;
    sql_script(store, "BEGIN IMMEDIATE");
    turn(store, LOCK_UN);
}

void store_rollback(store_t *store)
{
    for (sqlite3_stmt *open = NULL; (open = sqlite3_next_stmt(store->db, open));)
        sqlite3_reset(open);
    if (!sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    end_transaction(store);
    g_clear_error(&store->failure);
}

bool store_commit(store_t *store, GError **error)
{
    days_write_changes(store);
    sql_script(store, "COMMIT");
    bool is_done = store_check(store, error);
    store_rollback(store);
    return is_done;
}

bool store_check(const store_t *store, GError **error)
{
    if (store->failure)
        g_propagate_error(error, g_error_copy(store->failure));
    return !store->failure;
}

static int is_overdue(void *store)
{
    return g_get_monotonic_time() > ((store_t *)store)->deadline;
}

void store_limit_time(store_t *store, int64_t seconds)
{
    store->deadline = g_get_monotonic_time() + seconds * G_USEC_PER_SEC;
    sqlite3_progress_handler(store->db, STEPS_PER_LOOK, seconds > 0 ? is_overdue : NULL, store);
}

void store_fail(store_t *store, const char *message)
{
    if (!store->failure)
        g_set_error_literal(&store->failure, COREHOUR_ERROR, ERROR_FAILED, message);
}

const char *store_keep(store_t *store, const char *text)
{
    if (!store->texts)
        store->texts = g_string_chunk_new(4 * KIB);
    return text ? g_string_chunk_insert_const(store->texts, text) : NULL;
}
