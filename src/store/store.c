#include "store/days.h"
#include "store/engine.h"
#include "store/schema.h"

static store_t *connect(const char *path, bool for_writing, GError **error)
{
    g_autoptr(store_t) store = g_new0(store_t, 1);

    store->engine = &sqlite_engine;
    store->packed = g_string_new(NULL);
    store->packed_steps = g_string_new(NULL);
    store->packed_profile = g_string_new(NULL);
    store->found_bytes = g_string_chunk_new(16 * KIB);
    store->engine->open(store, path, for_writing);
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
    store->engine->close(store);
    g_string_free(store->packed, TRUE);
    g_string_free(store->packed_steps, TRUE);
    g_string_free(store->packed_profile, TRUE);
    g_string_chunk_free(store->found_bytes);
    g_clear_error(&store->failure);
    g_free(store->name);
    g_free(store);
}

bool store_is_scratch(const store_t *store)
{
    return !store->name;
}

bool store_is_wanted(store_t *store)
{
    return store->engine->is_wanted(store);
}

void store_begin(store_t *store, enum begin kind)
{
    store->last_run = store->highest_job = store->last_entry = store->entry_day = UNKNOWN;
    if (!store->failure)
        store->engine->begin(store, kind);
}

void store_rollback(store_t *store)
{
    store->engine->rollback(store);
    end_transaction(store);
    g_clear_error(&store->failure);
}

bool store_commit(store_t *store, GError **error)
{
    days_write_changes(store);
    deferred_write_for(store, NULL);
    if (!store->failure)
        store->engine->commit(store);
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

void store_limit_time(store_t *store, int64_t seconds)
{
    store->deadline = seconds > 0 ? g_get_monotonic_time() + seconds * G_USEC_PER_SEC : 0;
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
