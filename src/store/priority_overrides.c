#include "store/priority_overrides.h"

#include "db/sql.h"

GHashTable *priority_overrides_read(store_t *store, const char *cluster)
{
    GHashTable *places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    sql_t *rows = sql_start(
        store, "SELECT handle, job, level, former, is_first FROM places WHERE cluster = ? ORDER BY handle",
        "t", cluster);

    while (sql_row(store, rows)) {
        struct place *place = g_new(struct place, 1);
        char *handle = g_strdup(sql_lent_text(rows, 0));
        *place = (struct place){ handle, sql_integer(rows, 1), sql_quantity(rows, 2), sql_integer(rows, 3),
                                 sql_integer(rows, 4) };
        g_hash_table_insert(places, handle, place);
    }
    return places;
}

void priority_overrides_save(store_t *store, const char *cluster, const struct place *place)
{
    sql_run(store,
            "INSERT INTO places VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (cluster, handle)"
            "  DO UPDATE SET job = ?3, level = ?4, former = ?5, is_first = ?6",
            "ttinii", cluster, place->handle, place->job, place->level, place->former,
            (int64_t)place->is_first);
}

void priority_overrides_remove(store_t *store, const char *cluster, const char *handle)
{
    sql_run(store, "DELETE FROM places WHERE cluster = ? AND handle = ?", "tt", cluster, handle);
}

bool priority_overrides_are_in_use(store_t *store)
{
    return is_known(sql_number(
        store, "SELECT 1 FROM places UNION ALL SELECT 1 FROM shares UNION ALL SELECT 1 FROM syncs LIMIT 1",
        ""));
}
