#include "store/transfer.h"

#include "db/engine.h"
#include "db/sql.h"
#include "store/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Of a table's rows, in whatever order they come. */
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

/* The checksum gets a number, or a length that tells NULL from an empty text, and then any bytes. */
static union sql_value read_value(sql_t *row, int column, char kind, GChecksum *checksum)
{
    union sql_value value = { .bytes = { 0 } };
    struct bytes bytes = { "", 0 };

    if (kind == 'b')
        bytes = value.bytes = sql_bytes(row, column);
    else if (kind != 't')
        value.number = row->engine->number(row, column, NULL_NUMBER);
    else if ((value.text = sql_lent_text(row, column)))
        bytes = (struct bytes){ value.text, strlen(value.text) + 1 };
    g_checksum_update(checksum,
                      (const guchar *)&(int64_t){ kind == 'N' ? value.number : (int64_t)bytes.length },
                      sizeof(int64_t));
    g_checksum_update(checksum, (const guchar *)bytes.data, (gssize)bytes.length);
    return value;
}

/* With `to`, the rows are written there too. */
static struct digest read_table(store_t *store, const struct catalog_table *table, store_t *to)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    sql_t *rows = sql_start(store, to ? table->rows_in_order : table->all_rows, "");
    union sql_value values[MAX_COLUMNS];
    struct digest digest = { 0 };

    while ((!to || !to->failure) && sql_row(store, rows)) {
        for (int i = 0; table->bulk.kinds[i]; i++)
            values[i] = read_value(rows, i, table->bulk.kinds[i], checksum);
        add_row(&digest, checksum);
        if (to)
            deferred_add_values(to, &table->bulk, values);
    }
    return digest;
}

static void copy_table(store_t *from, store_t *to, const struct catalog_table *table, table_t *result)
{
    struct digest read = read_table(from, table, to), written = read_table(to, table, NULL);

    if (memcmp(&read, &written, sizeof read) != 0) {
        g_autofree char *cause = g_strdup_printf("the table %s reads back differently", table->bulk.table);
        sql_note_failure(to, cause, "; nothing was kept");
    }
    table_add_row(result, (struct value[]){ value_text(table->bulk.table), value_quantity(read.rows) });
}

static const char *about_counters(const char *format, const store_t *store)
{
    g_autofree char *text = g_strdup_printf(format, store->engine->counters);

    return g_intern_string(text);
}

/* So that the id of a revoked token, or of an import that was taken back, is not given again. */
static void copy_counters(store_t *from, store_t *to)
{
    sql_script(to, about_counters("DELETE FROM %s", to));
    for (sql_t *rows = sql_start(from, about_counters("SELECT name, seq FROM %s", from), "");
         sql_row(from, rows);)
        sql_run(to, about_counters("INSERT INTO %s VALUES (?, ?)", to), "ti", sql_lent_text(rows, 0),
                sql_integer(rows, 1));
}

static bool copy_once(store_t *from, store_t *to, const GArray *tables, table_t *result, GError **error)
{
    const struct catalog_table *first = (const struct catalog_table *)tables->data,
                               *end = first + tables->len;

    g_array_set_size(result->cells, 0);
    store_begin(to, BEGIN_WRITE);
    store_begin(from, BEGIN_READ);
    for (const struct catalog_table *table = first; table < end; table++)
        if (is_known(sql_number(to, table->any_row, "")))
            sql_note_failure(to, "this store is not empty", "; a copy goes to a new file or an empty schema");
    for (const struct catalog_table *table = first; table < end && !from->failure && !to->failure; table++)
        copy_table(from, to, table, result);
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
    const GArray *tables = catalog_tables(error);
    bool is_done;

    if (!tables)
        return false;
    table_add_columns(result, (struct column[]){ { "table", COLUMN_TEXT }, { "rows", COLUMN_COUNT }, { 0 } });
    do
        is_done = copy_once(from, to, tables, result, error);
    while (!is_done && (store_retries(from, error) || store_retries(to, error)));
    return is_done;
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

static bool put_in_place(const char *draft, const char *path, GError **error)
{
    g_autofree char *folder_path = g_path_get_dirname(path);
    int folder = open(folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_done = (rename(draft, path) == 0 && (folder < 0 || fsync(folder) == 0)) ||
                   fail(error, ERROR_FAILED, "%s: %s", path, g_strerror(errno));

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
    bool is_done = (store_is_address(location) ? copy_rows : copy_pages)(location, draft, error) &&
                   put_in_place(draft, path, error);
    g_autofree char *turnstile = g_strconcat(draft, "-turn", NULL);
    unlink(turnstile);
    unlink(draft);
    return is_done;
}
