#include "store/catalog.h"

#include "db/sql.h"

/* Interned, since statements and bulks are known by their address. */
static const char *lasting(char *text)
{
    const char *interned = g_intern_string(text);

    g_free(text);
    return interned;
}

static struct catalog_table describe(store_t *store, const char *name)
{
    g_autoptr(GString) columns = g_string_new(NULL), kinds = g_string_new(NULL), order = g_string_new(NULL);
    sql_t *rows = sql_start(store, "SELECT name, type FROM pragma_table_info(?) ORDER BY cid", "t", name);

    while (sql_row(store, rows)) {
        const char *type = sql_lent_text(rows, 1);
        g_string_append_printf(columns, "%s%s", columns->len ? ", " : "", sql_lent_text(rows, 0));
        g_string_append_c(kinds, g_str_equal(type, "TEXT") ? 't' : g_str_equal(type, "BLOB") ? 'b' : 'N');
    }
    rows = sql_start(store, "SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk", "t", name);
    while (sql_row(store, rows))
        g_string_append_printf(order, "%s%s", order->len ? ", " : " ORDER BY ", sql_lent_text(rows, 0));
    const char *all_rows = lasting(g_strdup_printf("SELECT %s FROM %s", columns->str, name));
    return (struct catalog_table){ { g_intern_string(name), g_intern_string(columns->str),
                                     g_intern_string(kinds->str) },
                                   all_rows,
                                   lasting(g_strconcat(all_rows, order->str, NULL)),
                                   lasting(g_strdup_printf("SELECT 1 FROM %s LIMIT 1", name)) };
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
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name", "");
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
