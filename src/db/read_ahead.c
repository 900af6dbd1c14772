#include "db/read_ahead.h"

#include "db/attachment.h"
#include "db/deferred.h"

#include <string.h>

#define SLOTS 16384
#define ROWS_AHEAD 64 /* it divides SLOTS, so a range's slots follow one another */

/* The items of one lookup. Each key has one slot, which it shares with others. */
struct cache {
    uint64_t keys[SLOTS]; /* each plus one; 0 in an empty slot */
    char items[];
};

static size_t slot_of(int64_t key)
{
    return (uint64_t)key % SLOTS;
}

static void free_caches(void *caches)
{
    g_hash_table_unref(*(GHashTable **)caches);
}

/* Returns the transaction's caches, by lookup. */
static GHashTable *caches_of(store_t *store)
{
    static const struct attachment_type type = { .size = sizeof(GHashTable *), .clear = free_caches };
    GHashTable **caches = attachment_get(store, &type);

    if (!*caches)
        *caches = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return *caches;
}

/* Reads the rows from the first key to the last into the items for those keys. */
static void fetch(store_t *store, const struct lookup *lookup, int64_t first, int64_t last, char *items)
{
    memset(items, 0, (size_t)(last - first + 1) * lookup->size);
    if (lookup->bulk)
        deferred_write(store, lookup->bulk);
    sql_t *rows = sql_start(store, lookup->query, first, last);
    while (sql_row(store, rows)) {
        const int64_t key = sql_integer(rows, 0);
        if (key < first || key > last)
            sql_note_damage(store);
        else
            lookup->read(store, rows, items + (size_t)(key - first) * lookup->size);
    }
}

void read_ahead_get(store_t *store, const struct lookup *lookup, int64_t key, void *item)
{
    if (!store->engine->is_remote || key < 0) {
        fetch(store, lookup, key, key, item);
        return;
    }
    struct cache *cache = g_hash_table_lookup(caches_of(store), lookup);
    if (!cache) {
        cache = g_malloc0(sizeof *cache + SLOTS * lookup->size);
        g_hash_table_insert(caches_of(store), (void *)lookup, cache);
    }
    if (cache->keys[slot_of(key)] != (uint64_t)key + 1) {
        const int64_t first = key - key % ROWS_AHEAD;
        for (int64_t i = 0; i < ROWS_AHEAD; i++)
            cache->keys[slot_of(first + i)] = (uint64_t)(first + i) + 1;
        fetch(store, lookup, first, first + (ROWS_AHEAD - 1), cache->items + slot_of(first) * lookup->size);
    }
    memcpy(item, cache->items + slot_of(key) * lookup->size, lookup->size);
}

void read_ahead_forget(store_t *store, const struct lookup *lookup, int64_t key)
{
    if (!store->engine->is_remote)
        return;
    struct cache *cache = g_hash_table_lookup(caches_of(store), lookup);
    if (cache && cache->keys[slot_of(key)] == (uint64_t)key + 1)
        cache->keys[slot_of(key)] = 0;
}
