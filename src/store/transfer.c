#include "store/transfer.h"

#include "db/deferred.h"
#include "db/sql.h"
#include "db/sqlite/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A table that the schema makes. */
struct schema_table {
    struct bulk bulk;
    int width;
    enum sql_type types[SQL_MAX_COLUMNS];
    const char *all_rows, *rows_in_order, *any_row; /* queries */
};

static enum sql_type type_named(const char *name)
{
    if (g_str_equal(name, "TEXT"))
        return SQL_TEXT;
    return g_str_equal(name, "BLOB") ? SQL_BLOB : SQL_INTEGER;
}

/* Its texts are never freed, since statements are known by their address. */
static struct schema_table describe(store_t *store, const char *name)
{
    const char **columns = g_new0(const char *, SQL_MAX_COLUMNS + 1);
    struct schema_table table = { .bulk = { .table = g_strdup(name), .columns = columns } };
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

/* An empty scratch store is asked, so no second list is kept, and both engines get the same answer. */
static GArray *list_tables(GError **error)
{
    g_autoptr(store_t) store = store_open_scratch(error);
    g_autoptr(GArray) tables = g_array_new(FALSE, FALSE, sizeof(struct schema_table));

    if (!store)
        return NULL;
    sql_t *names = sql_start(
        store,
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name");
    while (sql_row(store, names)) {
        struct schema_table table = describe(store, sql_lent_text(names, 0));
        g_array_append_val(tables, table);
    }
    return store_check(store, error) ? g_steal_pointer(&tables) : NULL;
}

/* A checksum of a table's rows, which does not depend on their order. */
struct digest {
    int64_t rows;
    uint64_t sums[2];
};

static void add_row(struct digest *digest, GChecksum *checksum)
{
    uint64_t hash[G_N_ELEMENTS(digest->sums)];

    g_checksum_get_digest(checksum, (guint8 *)hash, &(gsize){ sizeof hash });
    g_checksum_reset(checksum);
    digest->rows++;
    for (size_t i = 0; i < G_N_ELEMENTS(hash); i++)
        digest->sums[i] += hash[i];
}

static struct sql_value read_value(sql_t *row, int column, enum sql_type type)
{
    if (type == SQL_TEXT)
        return sql_from_text(sql_lent_text(row, column));
    if (type == SQL_BLOB)
        return sql_from_bytes(sql_bytes(row, column));
    /* A stored number may be -1, but none is this low. */
    struct sql_value value = sql_from_integer(row->engine->number(row, column, INT64_MIN));
    value.is_null = value.number == INT64_MIN;
    return value;
}

/* It adds a number, or a length that tells NULL from an empty text, and then any bytes. */
static void add_value(GChecksum *checksum, const struct sql_value *value)
{
    struct bytes bytes = { "", 0 };

    if (value->type == SQL_BLOB)
        bytes = value->bytes;
    else if (value->type == SQL_TEXT && value->text)
        bytes = (struct bytes){ value->text, strlen(value->text) + 1 };
    const int64_t number = value->type == SQL_INTEGER ? value->number : (int64_t)bytes.length;
    g_checksum_update(checksum, (const guchar *)&number, sizeof number);
    g_checksum_update(checksum, (const guchar *)bytes.data, (gssize)bytes.length);
}

/* With `to`, the rows are written there too. */
static struct digest read_table(store_t *store, const struct schema_table *table, store_t *to)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    sql_t *rows = sql_start(store, to ? table->rows_in_order : table->all_rows);
    struct sql_value values[SQL_MAX_COLUMNS];
    struct digest digest = { 0 };

    while ((!to || !to->failure) && sql_row(store, rows)) {
        for (int i = 0; i < table->width; i++) {
            values[i] = read_value(rows, i, table->types[i]);
            add_value(checksum, &values[i]);
        }
        add_row(&digest, checksum);
        if (to)
            deferred_add_values(to, &table->bulk, values, table->width);
    }
    if (to)
        deferred_write(to, &table->bulk);
    return digest;
}

static void copy_table(store_t *from, store_t *to, const struct schema_table *table, table_t *result)
{
    const struct digest read = read_table(from, table, to);
    const struct digest written = read_table(to, table, NULL);

    if (memcmp(&read, &written, sizeof read) != 0) {
        g_autofree char *cause = g_strdup_printf("the table %s reads back differently", table->bulk.table);
        sql_note_failure(to, cause, "; nothing was kept");
    }
    table_add_row(result, (struct value[]){ value_text(table->bulk.table), value_quantity(read.rows) });
}

/* Returns the statement with the name of the engine's table of counters in it. It lasts for ever. */
static const char *about_counters(const char *format, const store_t *store)
{
    g_autofree char *text = g_strdup_printf(format, store->engine->counters);

    return g_intern_string(text);
}

/* This is so that the id of a revoked token, or of an import that was taken back, is not given again. */
static void copy_counters(store_t *from, store_t *to)
{
    sql_script(to, about_counters("DELETE FROM %s", to));
    sql_t *rows = sql_start(from, about_counters("SELECT name, seq FROM %s", from));
    while (sql_row(from, rows))
        sql_run(to, about_counters("INSERT INTO %s VALUES ($1, $2)", to), sql_lent_text(rows, 0),
                sql_integer(rows, 1));
}

static bool copy_once(store_t *from, store_t *to, const GArray *tables, table_t *result, GError **error)
{
    const struct schema_table *table = &g_array_index(tables, struct schema_table, 0);

    g_array_set_size(result->cells, 0);
    store_begin(to, BEGIN_WRITE);
    store_begin(from, BEGIN_READ);
    for (size_t i = 0; i < tables->len; i++)
        if (sql_exists(to, table[i].any_row))
            sql_note_failure(to, "this store is not empty", "; a copy goes to a new file or an empty schema");
    for (size_t i = 0; i < tables->len && !from->failure && !to->failure; i++)
        copy_table(from, to, &table[i], result);
    if (!to->failure)
        copy_counters(from, to);
    bool is_read = store_check(from, error);
    store_rollback(from);
    if (is_read)
        return store_commit(to, error);
    store_rollback(to);
    return false;
}

bool transfer_copy(store_t *from, store_t *to, table_t *result, GError **error)
{
    static const GArray *tables; /* struct schema_table */

    if (!tables)
        tables = list_tables(error);
    if (!tables)
        return false;
    table_add_columns(result, (struct column[]){ { "table", COLUMN_TEXT }, { "rows", COLUMN_COUNT }, { 0 } });
    while (!copy_once(from, to, tables, result, error))
        if (!store_retries(from, error) && !store_retries(to, error))
            return false;
    return true;
}

static bool copy_rows(const char *address, const char *path, GError **error)
{
    g_autoptr(store_t) from = store_open(address, false, error);
    g_autoptr(store_t) to = from ? store_open(path, true, error) : NULL;
    g_autoptr(table_t) counts = table_new();

    return to && transfer_copy(from, to, counts, error);
}

static bool copy_pages(const char *location, const char *path, GError **error)
{
    g_autoptr(store_t) from = store_connect(location, false), to = store_connect(path, true);

    if (!from->engine->inspect(from).is_ours)
        sql_note_failure(from, "this is no store of corehour's", "");
    if (!store_check(from, error))
        return false;
    sqlite_copy_pages(from, to);
    if (sqlite_count_faults(to) > 0)
        sql_note_damage(from);
    return store_check(to, error) && store_check(from, error);
}

static bool rename_durably(const char *draft, const char *path, GError **error)
{
    g_autofree char *folder_path = g_path_get_dirname(path);
    int folder = open(folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_done = rename(draft, path) == 0;

    if (is_done && folder >= 0)
        is_done = fsync(folder) == 0;
    if (!is_done)
        g_set_error(error, COREHOUR_ERROR, ERROR_FAILED, "%s: %s", path, g_strerror(errno));
    if (folder >= 0)
        close(folder);
    return is_done;
}

/* The copy gets its name only when it is whole. */
bool transfer_back_up(const char *location, const char *path, GError **error)
{
    g_autofree char *draft = g_strconcat(path, ".part-XXXXXX", NULL);

    if (!store_is_address(location) && access(location, F_OK) != 0)
        return fail(error, ERROR_FAILED, "there is no store at %s", location);
    if (access(path, F_OK) == 0)
        return fail(error, ERROR_FAILED, "%s exists; a backup goes to a new file", path);
    int descriptor = g_mkstemp(draft);
    if (descriptor < 0)
        return fail(error, ERROR_FAILED, "%s: %s", path, g_strerror(errno));
    close(descriptor);
    bool is_done =
        store_is_address(location) ? copy_rows(location, draft, error) : copy_pages(location, draft, error);
    if (is_done)
        is_done = rename_durably(draft, path, error);
    g_autofree char *turn_file = g_strconcat(draft, "-turn", NULL);
    unlink(turn_file);
    unlink(draft);
    return is_done;
}
