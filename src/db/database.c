#include "db/database.h"

#include "db/attachment.h"
#include "db/deferred.h"

#define MAX_RETRIES 10

bool store_is_address(const char *location)
{
    return g_str_has_prefix(location, "postgresql://") || g_str_has_prefix(location, "postgres://");
}

void store_close(store_t *store)
{
    if (!store)
        return;
    attachments_free(store);
    store->engine->close(store);
    g_clear_error(&store->failure);
    g_free(store->name);
    g_free(store);
}

bool store_is_scratch(const store_t *store)
{
    return !store->name;
}

void store_begin(store_t *store, enum begin kind)
{
    store->is_cut_off = false;
    store->is_writing = kind != BEGIN_READ;
    store->is_importing = kind == BEGIN_IMPORT;
    if (!store->failure && !store->is_throwaway)
        store->engine->begin(store, kind);
}

bool store_is_wanted(store_t *store)
{
    return store->engine->is_wanted(store);
}

bool store_commit(store_t *store, GError **error)
{
    if (store->is_throwaway)
        return store_check(store, error);
    attachments_flush(store);
    deferred_write(store, NULL);
    if (store_goes_on(store)) {
        const atomic_bool *interruption = store->interruption;
        store->interruption = NULL;
        store->engine->commit(store);
        store->interruption = interruption;
    }
    if (!store_check(store, error)) {
        store_rollback(store);
        return false;
    }
    /* This also ends any statement that was left before its last row. */
    store->engine->rollback(store);
    if (store->is_importing)
        attachments_suspend(store);
    else
        attachments_free(store);
    g_clear_error(&store->failure);
    return true;
}

void store_rollback(store_t *store)
{
    if (store->is_throwaway)
        return;
    store->engine->rollback(store);
    attachments_free(store);
    g_clear_error(&store->failure);
}

bool store_check(const store_t *store, GError **error)
{
    if (store->failure)
        g_propagate_error(error, g_error_copy(store->failure));
    return !store->failure;
}

bool store_retries(store_t *store, GError **error)
{
    bool retries = store->is_cut_off && store->retries < MAX_RETRIES;

    store->is_cut_off = false;
    store->retries = retries ? store->retries + 1 : 0;
    if (retries)
        g_clear_error(error);
    return retries;
}

bool store_may_be_cut_off(const store_t *store)
{
    return store->engine->is_remote;
}

bool store_take_leader_lock(store_t *store, const char *name, GError **error)
{
    store->is_cut_off = false;
    bool is_taken = !store->engine->take_leader_lock || store->engine->take_leader_lock(store, name);
    bool is_sound = store_check(store, error);

    store_rollback(store);
    return is_taken && is_sound;
}

void store_limit_time(store_t *store, int64_t seconds)
{
    store->deadline_us = seconds > 0 ? g_get_monotonic_time() + seconds * G_USEC_PER_SEC : 0;
}

void store_watch(store_t *store, const atomic_bool *interruption)
{
    store->interruption = interruption;
    store->was_interrupted = false;
}

bool store_was_interrupted(const store_t *store)
{
    return store->was_interrupted;
}

bool store_goes_on(store_t *store)
{
    if (!store->failure && sql_is_interrupted(store)) {
        store->was_interrupted = true;
        store_fail(store, "the work was interrupted");
    }
    return !store->failure;
}

void store_fail(store_t *store, const char *message)
{
    if (!store->failure)
        g_set_error_literal(&store->failure, COREHOUR_ERROR, ERROR_FAILED, message);
}

static void free_texts(void *texts)
{
    g_string_chunk_free(*(GStringChunk **)texts);
}

static GStringChunk *kept_texts(store_t *store)
{
    static const struct attachment_type type = { .size = sizeof(GStringChunk *), .clear = free_texts };
    GStringChunk **texts = attachment_get(store, &type);

    if (!*texts)
        *texts = g_string_chunk_new(4 * KIB);
    return *texts;
}

const char *store_keep(store_t *store, const char *text)
{
    return text ? g_string_chunk_insert_const(kept_texts(store), text) : NULL;
}

struct bytes store_keep_bytes(store_t *store, struct bytes bytes)
{
    if (bytes.length > 0)
        bytes.data = g_string_chunk_insert_len(kept_texts(store), bytes.data, (gssize)bytes.length);
    return bytes;
}
