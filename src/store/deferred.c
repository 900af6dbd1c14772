#include "store/deferred.h"

#include "store/sql.h"

#include <string.h>

#define ROWS_AT_ONCE 64

union cell {
    int64_t number;
    const char *text;
};

struct deferred {
    const char *table, *head, *kinds;
    const char *full_statement; /* for ROWS_AT_ONCE */
    GArray *cells;
    GStringChunk *texts;
};

static void deferred_free(void *data)
{
    struct deferred *rows = data;

    g_array_unref(rows->cells);
    g_string_chunk_free(rows->texts);
    g_free(rows);
}

/* Interned, since statements are known by the address of their text. */
static const char *statement_for(const struct deferred *rows, size_t count)
{
    g_autoptr(GString) text = g_string_new(rows->head);

    for (size_t row = 0; row < count; row++) {
        g_string_append(text, row ? ",(?" : "(?");
        for (const char *kind = rows->kinds + 1; *kind; kind++)
            g_string_append(text, ",?");
        g_string_append_c(text, ')');
    }
    return g_intern_string(text->str);
}

static void write_rows(store_t *store, struct deferred *rows)
{
    size_t width = strlen(rows->kinds), count = rows->cells->len;

    /* Emptied first, or starting the statement would come back here. */
    rows->cells->len = 0;
    sqlite3_stmt *statement = sql_start(
        store, count == ROWS_AT_ONCE * width ? rows->full_statement : statement_for(rows, count / width), "");
    for (size_t i = 0; statement && i < count; i++) {
        union cell cell = g_array_index(rows->cells, union cell, i);
        if (rows->kinds[i % width] == 't')
            sqlite3_bind_text(statement, (int)i + 1, cell.text, -1, SQLITE_STATIC);
        else
            sqlite3_bind_int64(statement, (int)i + 1, cell.number);
    }
    sql_row(store, statement);
    g_string_chunk_clear(rows->texts);
}

static struct deferred *rows_of(store_t *store, const char *table, const char *head, const char *kinds)
{
    if (!store->deferred)
        store->deferred = g_ptr_array_new_with_free_func(deferred_free);
    for (size_t i = 0; i < store->deferred->len; i++)
        if (((struct deferred *)store->deferred->pdata[i])->head == head)
            return store->deferred->pdata[i];
    struct deferred *rows = g_new(struct deferred, 1);
    *rows = (struct deferred){
        table, head, kinds, NULL, g_array_new(FALSE, FALSE, sizeof(union cell)), g_string_chunk_new(16 * KIB)
    };
    rows->full_statement = statement_for(rows, ROWS_AT_ONCE);
    g_ptr_array_add(store->deferred, rows);
    return rows;
}

void deferred_add(store_t *store, const char *table, const char *head, const char *kinds, ...)
{
    struct deferred *rows = rows_of(store, table, head, kinds);
    size_t first = rows->cells->len, width = strlen(kinds);
    va_list arguments;

    g_array_set_size(rows->cells, first + width);
    va_start(arguments, kinds);
    for (size_t i = 0; i < width; i++) {
        union cell *cell = &g_array_index(rows->cells, union cell, first + i);
        if (kinds[i] != 't')
            cell->number = va_arg(arguments, int64_t);
        else if ((cell->text = va_arg(arguments, const char *)))
            cell->text = g_string_chunk_insert(rows->texts, cell->text);
    }
    va_end(arguments);
    if (rows->cells->len == ROWS_AT_ONCE * width)
        write_rows(store, rows);
}

void deferred_write_for(store_t *store, const char *statement)
{
    for (size_t i = 0; store->deferred && i < store->deferred->len; i++) {
        struct deferred *rows = store->deferred->pdata[i];
        if (rows->cells->len > 0 && (!statement || strstr(statement, rows->table)))
            write_rows(store, rows);
    }
}
