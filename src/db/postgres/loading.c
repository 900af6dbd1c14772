#include "db/postgres/loading.h"

#include "db/deferred.h"
#include "db/postgres/partitions.h"
#include "db/postgres/statement.h"

/* The data begins with a signature, no flags and no extension, and ends with a row of -1 fields. */
static const char header[19] = "PGCOPY\n\377\r\n", trailer[2] = "\377\377";

static void append_int32(GString *out, int32_t number)
{
    const uint32_t big_endian = GUINT32_TO_BE((uint32_t)number);

    g_string_append_len(out, (const char *)&big_endian, sizeof big_endian);
}

static void append_field(GString *out, const struct sql_value *value)
{
    uint64_t room;
    struct bytes form = binary_form(value, &room);

    append_int32(out, form.data ? (int32_t)form.length : -1);
    if (form.data)
        g_string_append_len(out, form.data, (gssize)form.length);
}

static void append_row(GString *out, const struct bulk_rows *rows, size_t row)
{
    g_string_append_c(out, 0);
    g_string_append_c(out, (char)rows->width);
    for (size_t column = 0; column < rows->width; column++)
        append_field(out, &rows->values[row * rows->width + column]);
}

/* `keys` are fields, which is also how an array holds its elements. */
static void delete_rows(store_t *store, const struct bulk_rows *rows, const GString *keys, size_t count)
{
    g_autofree char *command = g_strdup_printf("DELETE FROM \"%s\" WHERE \"%s\" = ANY ($1)",
                                               rows->bulk->table, rows->bulk->columns[0]);
    g_autoptr(GString) array = g_string_new(NULL);
    /* An array begins with its dimensions, whether it has a NULL, its type, its length and first index. */
    const int32_t head[] = { 1, 0, (int32_t)type_id_of(&rows->values[0]), (int32_t)count, 1 };
    PGconn *server = connection_ready(store);

    if (!server)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(head); i++)
        append_int32(array, head[i]);
    g_string_append_len(array, keys->str, (gssize)keys->len);
    const char *data = array->str;
    const int length = (int)array->len, is_binary = true;
    connection_await(store, pq.sendQueryParams(server, command, 1, NULL, &data, &length, &is_binary, true));
}

/* COPY cannot replace, so old rows are deleted first, and only the last row with each key is sent. */
static void append_replacements(store_t *store, GString *out, const struct bulk_rows *rows)
{
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GString) keys = g_string_new(NULL);

    for (size_t row = rows->count; row-- > 0;) {
        size_t start = keys->len;
        append_field(keys, &rows->values[row * rows->width]);
        bool is_last = g_hash_table_add(seen, g_bytes_new(keys->str + start, keys->len - start));
        if (is_last)
            append_row(out, rows, row);
        else
            g_string_truncate(keys, start);
    }
    delete_rows(store, rows, keys, g_hash_table_size(seen));
}

void loading_insert_rows(store_t *store, const struct bulk_rows *rows)
{
    g_autoptr(GString) data = g_string_new_len(header, sizeof header);
    g_autofree char *columns = bulk_column_list(rows->bulk);

    partitions_make_room_for(store, rows);
    if (rows->bulk->replaces) {
        append_replacements(store, data, rows);
    } else {
        for (size_t row = 0; row < rows->count; row++)
            append_row(data, rows, row);
    }
    g_string_append_len(data, trailer, sizeof trailer);

    connection_run(store, "COPY \"%s\" (%s) FROM STDIN (FORMAT binary)", rows->bulk->table, columns);
    PGconn *server = connection_ready(store);
    if (!server)
        return;
    bool is_sent = pq.putCopyData(server, data->str, (int)data->len) > 0 && pq.putCopyEnd(server, NULL) > 0;
    connection_await(store, is_sent);
}
