#include "db/deferred.h"

#include "db/attachment.h"

#include <string.h>

/* Bounds the memory that large blobs take. */
#define MAX_BYTES (4 * MIB)

/* The rows that wait for one table. */
struct queue {
    struct bulk_rows rows;
    GStringChunk *copies; /* of their texts and blobs */
    size_t copied_bytes;
    struct queue *next;
};

static void free_queues(void *state)
{
    struct queue *queue = *(struct queue **)state;

    while (queue) {
        struct queue *next = queue->next;
        g_string_chunk_free(queue->copies);
        g_free(queue->rows.values);
        g_free(queue);
        queue = next;
    }
}

static struct queue **first_queue(store_t *store)
{
    static const struct attachment_type type = { .size = sizeof(struct queue *), .clear = free_queues };

    return attachment_get(store, &type);
}

static struct queue *queue_for(store_t *store, const struct bulk *bulk)
{
    struct queue **link = first_queue(store);

    while (*link && (*link)->rows.bulk != bulk)
        link = &(*link)->next;
    if (*link)
        return *link;

    struct queue *queue = g_new0(struct queue, 1);
    queue->rows.bulk = bulk;
    queue->rows.width = g_strv_length((char **)bulk->columns);
    queue->rows.values = g_new(struct sql_value, store->engine->rows_at_once * queue->rows.width);
    queue->copies = g_string_chunk_new(16 * KIB);
    *link = queue;
    return queue;
}

static void write_queue(store_t *store, struct queue *queue)
{
    const struct bulk_rows rows = queue->rows;

    queue->rows.count = 0;
    queue->copied_bytes = 0;
    if (!store->failure)
        store->engine->insert_rows(store, &rows);
    g_string_chunk_clear(queue->copies);
}

static const char *copy_of(struct queue *queue, const char *data, size_t length)
{
    queue->copied_bytes += length;
    return g_string_chunk_insert_len(queue->copies, data, (gssize)length);
}

/* A text that is the same as in the row above gets the same address, which an engine may make use of. */
static void stop_borrowing(struct queue *queue, struct sql_value *value)
{
    if (value->type == SQL_BLOB) {
        value->bytes.data = copy_of(queue, value->bytes.data, value->bytes.length);
        return;
    }
    const char *above = queue->rows.count > 0 ? (value - queue->rows.width)->text : NULL;
    if (above && strcmp(value->text, above) == 0)
        value->text = above;
    else
        value->text = copy_of(queue, value->text, strlen(value->text));
}

void deferred_add_values(store_t *store, const struct bulk *bulk, const struct sql_value *values, int count)
{
    struct queue *queue = queue_for(store, bulk);
    struct sql_value *row = queue->rows.values + queue->rows.count * queue->rows.width;

    g_assert((size_t)count == queue->rows.width);
    for (int i = 0; i < count; i++) {
        row[i] = values[i];
        if (row[i].type != SQL_INTEGER && !row[i].is_null)
            stop_borrowing(queue, &row[i]);
    }
    queue->rows.count++;
    if (queue->rows.count == store->engine->rows_at_once || queue->copied_bytes > MAX_BYTES)
        write_queue(store, queue);
}

void deferred_write(store_t *store, const struct bulk *bulk)
{
    for (struct queue *queue = *first_queue(store); queue; queue = queue->next)
        if (queue->rows.count > 0 && (!bulk || queue->rows.bulk == bulk))
            write_queue(store, queue);
}

bool deferred_waits_for(store_t *store, const GPtrArray *tables)
{
    for (const struct queue *queue = *first_queue(store); queue; queue = queue->next)
        for (size_t i = 0; queue->rows.count > 0 && i < tables->len; i++)
            if (strcmp(queue->rows.bulk->table, tables->pdata[i]) == 0)
                return true;
    return false;
}

char *bulk_column_list(const struct bulk *bulk)
{
    g_autofree char *names = g_strjoinv("\", \"", (char **)bulk->columns);

    return g_strconcat("\"", names, "\"", NULL);
}
