#include "db/postgres/loading.h"

#include "db/postgres/dialect.h"
#include "db/postgres/partitions.h"
#include "db/postgres/statement.h"

#include <string.h>

/* The signature, no flags and no extension; and a row of -1 fields. */
static const char header[19] = "PGCOPY\n\377\r\n", trailer[2] = "\377\377";

static void append_int32(GString *out, int32_t number)
{
    g_string_append_len(out, (const char *)&(uint32_t){ GUINT32_TO_BE((uint32_t)number) }, 4);
}

static void append_field(GString *out, char kind, const union sql_value *value)
{
    uint64_t room;
    struct bytes form = binary_form(kind, value, &room);

    append_int32(out, form.data ? (int32_t)form.length : -1);
    if (form.data)
        g_string_append_len(out, form.data, (gssize)form.length);
}

static void append_row(GString *out, const char *kinds, const union sql_value *row)
{
    g_string_append_c(out, 0);
    g_string_append_c(out, (char)strlen(kinds));
    for (; *kinds; kinds++)
        append_field(out, *kinds, row++);
}

static void make_room(store_t *store, const struct bulk *bulk, const union sql_value *values, size_t rows)
{
    const char *column = partitions_column(bulk->table);
    g_auto(GStrv) names = g_strsplit(bulk->columns, ",", -1);
    size_t width = strlen(bulk->kinds);

    for (size_t place = 0; column && names[place]; place++)
        if (strcmp(g_strstrip(names[place]), column) == 0)
            for (size_t row = 0; row < rows; row++)
                partitions_make_room(store, bulk->table, values[row * width + place].number);
}

/* `keys` are fields, which is also how an array holds its elements. */
static void delete_rows(store_t *store, const struct bulk *bulk, const GString *keys, size_t count)
{
    g_autofree char *text = g_strdup_printf("DELETE FROM %s WHERE %.*s = ANY ($1)", bulk->table,
                                            (int)strcspn(bulk->columns, ","), bulk->columns);
    g_autofree char *command = dialect_statement(text, "");
    g_autoptr(GString) array = g_string_new(NULL);
    /* One dimension, no NULL, the type, the length and the first index. */
    const int32_t head[] = { 1, 0, (int32_t)type_of_kind(*bulk->kinds), (int32_t)count, 1 };
    PGconn *server = connection_ready(store);

    for (size_t i = 0; i < G_N_ELEMENTS(head); i++)
        append_int32(array, head[i]);
    g_string_append_len(array, keys->str, (gssize)keys->len);
    if (server)
        connection_await(store, pq.sendQueryParams(server, command, 1, NULL, (const char *const *)&array->str,
                                                   &(int){ (int)array->len }, &(int){ true }, true));
}

/* COPY cannot replace, so old rows are deleted first, and only the last row with each key is sent. */
static void append_replacements(store_t *store, GString *out, const struct bulk *bulk,
                                const union sql_value *values, size_t rows)
{
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GString) keys = g_string_new(NULL);

    while (rows-- > 0) {
        const union sql_value *row = values + rows * strlen(bulk->kinds);
        size_t start = keys->len;
        append_field(keys, *bulk->kinds, row);
        if (g_hash_table_add(seen, g_bytes_new(keys->str + start, keys->len - start)))
            append_row(out, bulk->kinds, row);
        else
            g_string_truncate(keys, start);
    }
    delete_rows(store, bulk, keys, g_hash_table_size(seen));
}

static void send_rows(store_t *store, const struct bulk *bulk, const GString *data)
{
    g_autofree char *text =
        g_strdup_printf("COPY %s (%s) FROM STDIN (FORMAT binary)", bulk->table, bulk->columns);
    g_autofree char *command = dialect_statement(text, "");

    connection_run(store, "%s", command);
    PGconn *server = connection_ready(store);
    if (server)
        connection_await(store, pq.putCopyData(server, data->str, (int)data->len) > 0 &&
                                    pq.putCopyEnd(server, NULL) > 0);
}

void loading_insert_rows(store_t *store, const struct bulk *bulk, const union sql_value *values, size_t rows)
{
    g_autoptr(GString) data = g_string_new_len(header, sizeof header);

    make_room(store, bulk, values, rows);
    if (bulk->replaces)
        append_replacements(store, data, bulk, values, rows);
    for (size_t row = 0, width = strlen(bulk->kinds); !bulk->replaces && row < rows; row++)
        append_row(data, bulk->kinds, values + row * width);
    send_rows(store, bulk, g_string_append_len(data, trailer, sizeof trailer));
}
