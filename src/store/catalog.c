#include "store/catalog.h"

#include "db/sql.h"
#include "store/store.h"

static enum sql_type type_named(const char *name)
{
    if (g_str_equal(name, "TEXT"))
        return SQL_TEXT;
    return g_str_equal(name, "BLOB") ? SQL_BLOB : SQL_INTEGER;
}

/* Its texts are never freed, since statements are known by their address. */
static struct catalog_table describe(store_t *store, const char *name)
{
    const char **columns = g_new0(const char *, SQL_MAX_COLUMNS + 1);
    struct catalog_table table = { .bulk = { .table = g_strdup(name), .columns = columns } };
    g_autoptr(GString) order = g_string_new(NULL);
    sql_t *rows = sql_start(store, "SELECT name, type FROM pragma_table_info($1) ORDER BY cid", name);

    while (sql_row(store, rows)) {
        columns[table.width] = g_strdup(sql_lent_text(rows, 0));
        table.types[table.width] = type_named(sql_lent_text(rows, 1));
        table.width++;
    }
    rows = sql_start(store, "SELECT name FROM pragma_table_info($1) WHERE pk > 0 ORDER BY pk", name);
    while (sql_row(store, rows))
        g_string_append_printf(order, "%s\"%s\"", order->len > 0 ? ", " : " ORDER BY ",
                               sql_lent_text(rows, 0));

    g_autofree char *column_list = bulk_column_list(&table.bulk);
    table.all_rows = g_strdup_printf("SELECT %s FROM \"%s\"", column_list, name);
    table.rows_in_order = g_strconcat(table.all_rows, order->str, NULL);
    table.any_row = g_strdup_printf("SELECT 1 FROM \"%s\" LIMIT 1", name);
    return table;
}

/* An empty scratch store is asked, so the answer is the same for both engines. */
static GArray *list_tables(GError **error)
{
    g_autoptr(store_t) store = store_open_scratch(error);
    g_autoptr(GArray) tables = g_array_new(FALSE, FALSE, sizeof(struct catalog_table));

    if (!store)
        return NULL;
    sql_t *names = sql_start(
        store,
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name");
    while (sql_row(store, names)) {
        struct catalog_table table = describe(store, sql_lent_text(names, 0));
        g_array_append_val(tables, table);
    }
    return store_check(store, error) ? g_steal_pointer(&tables) : NULL;
}

const GArray *catalog_tables(GError **error)
{
    static GArray *tables;

    if (!tables)
        tables = list_tables(error);
    return tables;
}
