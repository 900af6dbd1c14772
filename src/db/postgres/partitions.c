#include "db/postgres/partitions.h"

#include "base/calendar.h"
#include "db/postgres/connection.h"

#include <inttypes.h>
#include <string.h>

/* Before these lie undated rows, and after them unfinished runs. Each side has one partition. */
#define FIRST_YEAR 1990
#define END_YEAR 2100

const struct partitioned partitioned_tables[] = {
    { "runs", "until" }, { "journal", "time" }, { "proc_blocks", "until" }, { 0 }
};

const char *partitions_column(const char *table)
{
    for (const struct partitioned *by = partitioned_tables; by->table; by++)
        if (strcmp(by->table, table) == 0)
            return by->column;
    return NULL;
}

static int64_t start_of(int year)
{
    return date_to_days((struct date){ year, 1, 1 }) * DAY;
}

static struct partition partition_at(const char *table, int64_t time)
{
    if (time < start_of(FIRST_YEAR))
        return (struct partition){ table, INT64_MIN, start_of(FIRST_YEAR), "early" };
    if (time >= start_of(END_YEAR))
        return (struct partition){ table, start_of(END_YEAR), INT64_MAX, "open" };
    int year = date_from_days(time / DAY).year;
    struct partition partition = { table, start_of(year), start_of(year + 1) };
    g_snprintf(partition.suffix, sizeof partition.suffix, "%d", year);
    return partition;
}

/* Attaching a table does not wait for readers, as creating it as a partition would. */
static void create(store_t *store, const struct partition *partition)
{
    g_autofree char *name = g_strconcat(partition->table, "_", partition->suffix, NULL);

    if (connection_run(store,
                       "SELECT count(*) FROM pg_inherits JOIN pg_class ON oid = inhrelid"
                       "  WHERE inhparent = '%s'::regclass AND relname = '%s'",
                       partition->table, name) == 0)
        connection_run(store,
                       "CREATE TABLE %s (LIKE %s); ALTER TABLE %s ATTACH PARTITION %s"
                       "  FOR VALUES FROM ('%" PRId64 "') TO ('%" PRId64 "')",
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
    if (!partitions_column(table))
        return;
    struct partition partition = partition_at(table, time);
    create(store, &partition);
    g_array_append_val(known, partition);
}
