#include "store/imports.h"

#include "db/sql.h"
#include "store/proc_blocks.h"

int64_t imports_latest(store_t *store)
{
    return sql_number(store, "SELECT max(id) FROM imports WHERE is_standing = 0", "");
}

int64_t imports_begin(store_t *store, const char *logs, int64_t now)
{
    return sql_insert(store, "INSERT INTO imports (began, logs) VALUES (?, ?)", "it", now, logs);
}

int64_t imports_standing_load(store_t *store, const char *logs, int64_t now)
{
    int64_t load = sql_number(
        store,
        "SELECT loads.id FROM imports JOIN loads ON import = imports.id WHERE is_standing = 1 AND logs = ?",
        "t", logs);

    if (is_known(load))
        return load;
    int64_t import =
        sql_insert(store, "INSERT INTO imports (began, logs, is_finished, is_standing) VALUES (?, ?, 1, 1)",
                   "it", now, logs);
    return imports_begin_load(store, import);
}

/* A name such as "-" does not tell one log from another, so only the runs can show that it was read again. */
static bool has_read_again(store_t *store, int64_t earlier, run_test_fn has_seen, void *data)
{
    sql_t *rows = sql_start(store,
                            "SELECT runs.id FROM loads CROSS JOIN runs WHERE import = ?"
                            "  AND runs.id BETWEEN first_run AND last_run AND runs.load = loads.id",
                            "i", earlier);
    int64_t count = 0, seen = 0;

    for (; sql_row(store, rows); count++)
        seen += has_seen(sql_integer(rows, 0), data);
    return count > 0 && seen == count;
}

void imports_finish(store_t *store, int64_t import, run_test_fn has_seen, void *data)
{
    const int64_t earlier = sql_number(
        store,
        "SELECT id FROM imports WHERE id = (SELECT max(id) FROM imports WHERE id < ?1 AND is_standing = 0)"
        "  AND is_finished = 0 AND logs = (SELECT logs FROM imports WHERE id = ?1)",
        "i", import);

    if (is_known(earlier) && has_read_again(store, earlier, has_seen, data)) {
        sql_run(store, "UPDATE loads SET import = ? WHERE import = ?", "ii", earlier, import);
        sql_run(store, "UPDATE imports SET is_finished = 1 WHERE id = ?", "i", earlier);
    }
    sql_run(store, "UPDATE imports SET is_finished = 1 WHERE id = ?", "i", import);
    sql_run(store, "DELETE FROM imports WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM loads WHERE import = ?1)",
            "i", import);
}

int64_t imports_begin_load(store_t *store, int64_t import)
{
    return sql_insert(store, "INSERT INTO loads (import, first_run) VALUES (?, ?)", "ii", import,
                      runs_last_id(store) + 1);
}

void imports_save_load(store_t *store, const struct load *load)
{
    int64_t changed = sql_change(store,
                                 "UPDATE loads SET first_run = least(first_run, ?2), last_run = "
                                 "greatest(last_run, ?3), new = new + ?4,"
                                 "  updated = updated + ?5, vague_ids = vague_ids | ?6 WHERE id = ?1",
                                 "iiiiii", load->id, load->first_run, runs_last_id(store), load->new,
                                 load->updated, load->vague_ids);

    if (changed == 0)
        store_fail(store, "this import was taken back while it ran");
}

void imports_note_overlap(store_t *store, int64_t earlier_load, int64_t later_load)
{
    sql_run(store, "INSERT INTO overlaps VALUES (?, ?) ON CONFLICT DO NOTHING", "ii", earlier_load,
            later_load);
}

void imports_vouch(store_t *store, int64_t load, const char *cluster, struct span time)
{
    sql_run(store,
            "INSERT INTO vouched_times VALUES (?1, ?2, ?3, ?4)"
            "  ON CONFLICT (load, cluster) DO UPDATE SET since = ?3, until = ?4",
            "itii", load, cluster, time.from, time.until);
}

GArray *imports_vouched_times(store_t *store, const char *cluster)
{
    GArray *times = g_array_new(FALSE, FALSE, sizeof(struct span));
    sql_t *rows = sql_start(store, "SELECT since, until FROM vouched_times WHERE cluster = ? ORDER BY since",
                            "t", cluster);

    while (sql_row(store, rows)) {
        const struct span time = { sql_integer(rows, 0), sql_integer(rows, 1) };
        struct span *last = times->len > 0 ? &g_array_index(times, struct span, times->len - 1) : NULL;
        if (last && time.from <= last->until)
            last->until = MAX(last->until, time.until);
        else
            g_array_append_val(times, time);
    }
    return times;
}

int64_t imports_vague_ids(store_t *store)
{
    return sql_number(store,
                      "SELECT coalesce(max(vague_ids & 1) + max(vague_ids & 2) + max(vague_ids & 4), 0) FROM "
                      "loads WHERE vague_ids > 0",
                      "");
}

void imports_read(store_t *store, int64_t import, import_visit_fn visit, void *data)
{
    sql_t *rows = sql_start(store,
                            "SELECT imports.id, began, sum(new), sum(updated), logs, is_finished"
                            "  FROM imports LEFT JOIN loads ON import = imports.id"
                            "  WHERE ?1 IS NULL OR imports.id = ?1 GROUP BY imports.id ORDER BY imports.id",
                            "n", import);

    while (sql_row(store, rows)) {
        struct import_entry entry = { sql_integer(rows, 0), sql_integer(rows, 1),   sql_integer(rows, 2),
                                      sql_integer(rows, 3), sql_lent_text(rows, 4), sql_integer(rows, 5) };
        visit(&entry, data);
    }
}

int64_t imports_latest_overlapping(store_t *store, int64_t import)
{
    return sql_number(store,
                      "SELECT max(other.import) FROM loads own JOIN overlaps ON earlier = own.id"
                      "  JOIN loads other ON other.id = later WHERE own.import = ?1 AND other.import != ?1",
                      "i", import);
}

void imports_take_back_load(store_t *store, int64_t load, struct reviser reviser)
{
    runs_take_back(store, load, sql_number(store, "SELECT first_run FROM loads WHERE id = ?", "i", load),
                   sql_number(store, "SELECT last_run FROM loads WHERE id = ?", "i", load), reviser);
    blocks_remove_load(store, load);
    sql_run(store, "DELETE FROM overlaps WHERE later = ?1 OR earlier = ?1", "i", load);
    sql_run(store, "DELETE FROM vouched_times WHERE load = ?", "i", load);
    sql_run(store, "DELETE FROM loads WHERE id = ?", "i", load);
}

void imports_take_back(store_t *store, int64_t import, struct reviser reviser)
{
    int64_t load;

    while (is_known(load = sql_number(store, "SELECT max(id) FROM loads WHERE import = ?", "i", import)))
        imports_take_back_load(store, load, reviser);
    sql_run(store, "DELETE FROM imports WHERE id = ?", "i", import);
}
