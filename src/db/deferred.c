#include "db/engine.h"

#include <string.h>

/* Bounds the memory that large blobs take. */
#define MAX_BYTES (4 * KIB * KIB)

struct deferred {
    const struct bulk *bulk;
    size_t width, count, bytes;
    GStringChunk *copies;
    uint64_t borrowed; /* the columns of texts and blobs */
    union sql_value values[];
};

static void deferred_free(void *data)
{
    g_string_chunk_free(((struct deferred *)data)->copies);
    g_free(data);
}

static void write_rows(store_t *store, struct deferred *rows)
{
    size_t count = rows->count;

    /* Emptied first, or a statement that the engine starts would come back here. */
    rows->count = rows->bytes = 0;
    if (!store->failure)
        store->engine->insert_rows(store, rows->bulk, rows->values, count);
    g_string_chunk_clear(rows->copies);
}

static struct deferred *rows_of(store_t *store, const struct bulk *bulk)
{
    if (!store->deferred)
        store->deferred = g_ptr_array_new_with_free_func(deferred_free);
    for (size_t i = 0; i < store->deferred->len; i++)
        if (((struct deferred *)store->deferred->pdata[i])->bulk == bulk)
            return store->deferred->pdata[i];
    size_t width = strlen(bulk->kinds);
    struct deferred *rows =
        g_malloc(sizeof *rows + store->engine->rows_at_once * width * sizeof(union sql_value));
    *rows = (struct deferred){ bulk, width, 0, 0, g_string_chunk_new(16 * KIB) };
    for (size_t i = 0; i < width; i++)
        rows->borrowed |= (uint64_t)(bulk->kinds[i] == 't' || bulk->kinds[i] == 'b') << i;
    g_ptr_array_add(store->deferred, rows);
    return rows;
}

static const char *copy_of(struct deferred *rows, const char *data, size_t length)
{
    rows->bytes += length;
    return g_string_chunk_insert_len(rows->copies, data, (gssize)length);
}

/* A text that is the same as in the row above gets the same address, which an engine may make use of. */
static void keep_bytes(struct deferred *rows, char kind, union sql_value *value)
{
    const char *above = kind == 't' && rows->count > 0 ? (value - rows->width)->text : NULL;

    if (kind == 't' && value->text)
        value->text =
            texts_are_same(value->text, above) ? above : copy_of(rows, value->text, strlen(value->text));
    else if (kind == 'b' && value->bytes.length > 0)
        value->bytes.data = copy_of(rows, value->bytes.data, value->bytes.length);
}

static union sql_value *next_row(struct deferred *rows)
{
    return rows->values + rows->count * rows->width;
}

/* Takes the values that have been put in next_row(). */
static void keep_row(store_t *store, struct deferred *rows)
{
    const struct bulk *bulk = rows->bulk;
    union sql_value *row = next_row(rows);

    for (uint64_t rest = rows->borrowed; rest; rest &= rest - 1)
        keep_bytes(rows, bulk->kinds[__builtin_ctzll(rest)], &row[__builtin_ctzll(rest)]);
    if (++rows->count == store->engine->rows_at_once || rows->bytes > MAX_BYTES)
        write_rows(store, rows);
}

void deferred_add(store_t *store, const struct bulk *bulk, ...)
{
    struct deferred *rows = rows_of(store, bulk);
    va_list arguments;

    va_start(arguments, bulk);
    sql_take_values(bulk->kinds, arguments, next_row(rows));
    va_end(arguments);
    keep_row(store, rows);
}

void deferred_add_values(store_t *store, const struct bulk *bulk, const union sql_value *values)
{
    struct deferred *rows = rows_of(store, bulk);

    memcpy(next_row(rows), values, rows->width * sizeof *values);
    keep_row(store, rows);
}

void deferred_write_for(store_t *store, const char *statement)
{
    for (size_t i = 0; store->deferred && i < store->deferred->len; i++) {
        struct deferred *rows = store->deferred->pdata[i];
        if (rows->count > 0 && (!statement || strstr(statement, rows->bulk->table)))
            write_rows(store, rows);
    }
}
