#include "store/days.h"
#include "store/schema.h"

#define PATIENCE_MS 60000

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
    store->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    store->packed = g_string_new(NULL);
    store->packed_steps = g_string_new(NULL);
    store->packed_profile = g_string_new(NULL);
    store->found_bytes = g_string_chunk_new(16 * KIB);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (sqlite3_open_v2(name, &store->db, flags, NULL) != SQLITE_OK)
        sql_note_failure(store);
    else
        sqlite3_busy_timeout(store->db, PATIENCE_MS);
    sql_script(store, "PRAGMA cache_size = -32768; PRAGMA synchronous = NORMAL");
    return schema_prepare(store, for_writing, error) ? g_steal_pointer(&store) : NULL;
}

store_t *store_open(const char *path, bool for_writing, GError **error)
{
    if (for_writing || g_file_test(path, G_FILE_TEST_EXISTS))
        return connect(path, for_writing, error);
    g_set_error(error, COREHOUR_ERROR, ERROR_FAILED,
                "there is no store at %s; `corehour import` makes one, and --file reads a log without one",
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
}

void store_close(store_t *store)
{
    if (!store)
        return;
    end_transaction(store);
    g_hash_table_unref(store->statements);
    sqlite3_close(store->db);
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

void store_begin(store_t *store, bool writes)
{
    store->last_run = store->highest_job = UNKNOWN;
    sql_script(store, writes ? "BEGIN IMMEDIATE" : "BEGIN");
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
