#include "db/read_ahead.h"

#include "db/engine.h"

#include <string.h>

#define SLOTS 16384
#define NO_KEY 0

/* A key's slot is its remainder. */
struct shelf {
    uint64_t keys[SLOTS]; /* each plus one */
    char items[];
};

static size_t slot_of(int64_t key)
{
    return (uint64_t)key % SLOTS;
}

static struct shelf *shelf_of(store_t *store, const struct lookup *lookup)
{
    if (!store->shelves)
        store->shelves = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct shelf *shelf = g_hash_table_lookup(store->shelves, lookup);
    if (!shelf)
        g_hash_table_insert(store->shelves, (void *)lookup,
                            shelf = g_malloc0(sizeof *shelf + SLOTS * lookup->size));
    return shelf;
}

static void fetch_bucket(store_t *store, const struct lookup *lookup, struct shelf *shelf, int64_t key)
{
    int64_t first = key - key % store->engine->rows_ahead, last = first + (store->engine->rows_ahead - 1);

    for (int64_t i = 0; i <= last - first; i++) {
        shelf->keys[slot_of(first + i)] = (uint64_t)(first + i) + 1;
        memset(shelf->items + slot_of(first + i) * lookup->size, 0, lookup->size);
    }
    for (sql_t *rows = sql_start(store, lookup->query, "ii", first, last); sql_row(store, rows);)
        lookup->read(store, rows, shelf->items + slot_of(sql_integer(rows, 0)) * lookup->size);
}

void read_ahead_get(store_t *store, const struct lookup *lookup, int64_t key, void *item)
{
    if (store->engine->rows_ahead == 0 || key < 0) {
        memset(item, 0, lookup->size);
        for (sql_t *row = sql_start(store, lookup->query, "ii", key, key); sql_row(store, row);)
            lookup->read(store, row, item);
        return;
    }
    struct shelf *shelf = shelf_of(store, lookup);
    if (shelf->keys[slot_of(key)] != (uint64_t)key + 1)
        fetch_bucket(store, lookup, shelf, key);
    memcpy(item, shelf->items + slot_of(key) * lookup->size, lookup->size);
}

void read_ahead_forget(store_t *store, const struct lookup *lookup, int64_t key)
{
    struct shelf *shelf = store->shelves ? g_hash_table_lookup(store->shelves, lookup) : NULL;

    if (shelf && shelf->keys[slot_of(key)] == (uint64_t)key + 1)
        shelf->keys[slot_of(key)] = NO_KEY;
}
