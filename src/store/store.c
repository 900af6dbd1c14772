#include "db/engine.h"
#include "db/sql.h"
#include "store/attempt_index.h"
#include "store/days.h"
#include "store/run_rows.h"
#include "store/schema.h"

#define MAX_RETRIES 10

bool store_is_address(const char *location)
{
    return g_str_has_prefix(location, "postgresql://") || g_str_has_prefix(location, "postgres://");
}

store_t *store_connect(const char *location, bool may_create)
{
    store_t *store = g_new0(store_t, 1);

    store->engine = location && store_is_address(location) ? &postgres_engine : &sqlite_engine;
    store->packed = g_string_new(NULL);
    store->packed_steps = g_string_new(NULL);
    store->packed_profile = g_string_new(NULL);
    store->found_bytes = g_string_chunk_new(16 * KIB);
    store->engine->open(store, location, may_create);
    return store;
}

static store_t *connect(const char *location, bool for_writing, GError **error)
{
    g_autoptr(store_t) store = store_connect(location, for_writing);

    do
        if (schema_prepare(store, for_writing, error))
            return g_steal_pointer(&store);
    while (store_retries(store, error));
    return NULL;
}

store_t *store_open(const char *location, bool for_writing, GError **error)
{
    if (for_writing || store_is_address(location) || g_file_test(location, G_FILE_TEST_EXISTS))
        return connect(location, for_writing, error);
    g_set_error(error, COREHOUR_ERROR, ERROR_FAILED,
                "there is no store at %s; `corehour import` or `corehour sync` makes one, and --file, where "
                "a command has it, reads a log without one",
                location);
    return NULL;
}

store_t *store_open_scratch(GError **error)
{
    return connect(NULL, true, error);
}

store_t *store_open_throwaway(GError **error)
{
    store_t *store = store_open_scratch(error);

    if (store) {
        store_begin(store, BEGIN_IMPORT);
        store->is_throwaway = store->skips_kinds = true;
    }
    return store;
}

static void end_transaction(store_t *store)
{
    g_clear_pointer(&store->runs, run_rows_free);
    g_clear_pointer(&store->crowds, run_crowds_free);
    g_clear_pointer(&store->profile_ids, g_hash_table_unref);
    g_clear_pointer(&store->profiles, g_ptr_array_unref);
    g_clear_pointer(&store->day_changes, day_changes_free);
    g_clear_pointer(&store->deferred, g_ptr_array_unref);
    g_clear_pointer(&store->projects, g_hash_table_unref);
    g_clear_pointer(&store->spellings, g_hash_table_unref);
    g_clear_pointer(&store->cluster_names, g_hash_table_unref);
    g_clear_pointer(&store->shelves, g_hash_table_unref);
    g_clear_pointer(&store->claimed_jobs, g_hash_table_unref);
    store->claim_searches = 0;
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
    store->last_entry = store->entry_day = store->first_sampled_job = UNKNOWN;
    store->is_cut_off = false;
    store->is_writing = kind != BEGIN_READ;
    if (!store->failure && !store->is_throwaway)
        store->engine->begin(store, kind);
}

void store_rollback(store_t *store)
{
    if (store->is_throwaway)
        return;
    store->engine->rollback(store);
    end_transaction(store);
    g_clear_error(&store->failure);
}

bool store_commit(store_t *store, GError **error)
{
    if (store->is_throwaway)
        return store_check(store, error);
    run_rows_write(store);
    days_write_changes(store);
    deferred_write_for(store, NULL);
    if (!store->failure)
        store->engine->commit(store);
    bool is_done = store_check(store, error);
    store_rollback(store);
    return is_done;
}

bool store_retries(store_t *store, GError **error)
{
    bool retries = store->is_cut_off && store->cuts < MAX_RETRIES;

    store->is_cut_off = false;
    store->cuts = retries ? store->cuts + 1 : 0;
    if (retries)
        g_clear_error(error);
    return retries;
}

bool store_may_be_cut_off(const store_t *store)
{
    return store->engine == &postgres_engine;
}

bool store_take_leader_lock(store_t *store, const char *leader_lock, GError **error)
{
    store->is_cut_off = false;
    bool is_taken = !store->engine->take_leader_lock || store->engine->take_leader_lock(store, leader_lock);
    bool is_sound = store_check(store, error);

    store_rollback(store);
    return is_taken && is_sound;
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
