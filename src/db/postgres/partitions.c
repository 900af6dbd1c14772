#include "db/postgres/partitions.h"

#include "base/calendar.h"
#include "db/postgres/connection.h"

#include <inttypes.h>
#include <string.h>

/* Before these lie undated rows, and after them unfinished runs. Each side has one partition. */
#define FIRST_YEAR 1990
#define END_YEAR 2100

static int64_t start_of(int year)
{
    return date_to_days((struct date){ .year = year, .month = 1, .day = 1 }) * DAY;
}

static struct partition partition_at(const char *table, int64_t time)
{
    if (time < start_of(FIRST_YEAR))
        return (struct partition){
            .table = table, .from = INT64_MIN, .until = start_of(FIRST_YEAR), .suffix = "early"
        };
    if (time >= start_of(END_YEAR))
        return (struct partition){
            .table = table, .from = start_of(END_YEAR), .until = INT64_MAX, .suffix = "open"
        };
    int year = date_from_days(time / DAY).year;
    struct partition partition = { .table = table, .from = start_of(year), .until = start_of(year + 1) };
    g_snprintf(partition.suffix, sizeof partition.suffix, "%d", year);
    return partition;
}

/* Attaching a table does not wait for readers, as creating it as a partition would. */
static void create(store_t *store, const struct partition *partition)
{
    g_autofree char *name = g_strconcat(partition->table, "_", partition->suffix, NULL);
    const int64_t found = connection_run(store,
                                         "SELECT count(*) FROM pg_inherits JOIN pg_class ON oid = inhrelid"
                                         " WHERE inhparent = '%s'::regclass AND relname = '%s'",
                                         partition->table, name);

    if (found == 0)
        connection_run(store,
                       "CREATE TABLE %s (LIKE %s);"
                       " ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM ('%" PRId64 "') TO ('%" PRId64
                       "')",
                       name, partition->table, partition->table, name, partition->from, partition->until);
}

void partitions_make_room(store_t *store, const char *table, int64_t time)
{
    GArray *known = connection_of(store)->partitions;

    for (size_t i = 0; i < known->len; i++) {
        const struct partition *partition = &g_array_index(known, struct partition, i);
        if (time >= partition->from && time < partition->until && strcmp(partition->table, table) == 0)
            return;
    }
    struct partition partition = partition_at(table, time);
    create(store, &partition);
    g_array_append_val(known, partition);
}

/* Returns the name of the column that the table is partitioned by, or NULL. */
static const char *partition_key(store_t *store, const struct bulk *bulk)
{
    GHashTable *known = connection_of(store)->partition_keys;
    const char *column;

    if (g_hash_table_lookup_extended(known, bulk, NULL, (void **)&column))
        return column;
    column = sql_one_text(store,
                          "SELECT attname FROM pg_partitioned_table"
                          " JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]"
                          " WHERE partrelid = $1::regclass",
                          bulk->table);
    if (!store->failure)
        g_hash_table_insert(known, (void *)bulk, (void *)g_intern_string(column));
    return column;
}

void partitions_make_room_for(store_t *store, const struct bulk_rows *rows)
{
    const char *key = partition_key(store, rows->bulk);

    for (size_t column = 0; key && column < rows->width; column++)
        if (strcmp(rows->bulk->columns[column], key) == 0)
            for (size_t row = 0; row < rows->count; row++)
                partitions_make_room(store, rows->bulk->table,
                                     rows->values[row * rows->width + column].number);
}
