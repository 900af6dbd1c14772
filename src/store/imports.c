#include "store/imports.h"

#include "db/sql.h"
#include "store/erasure_texts.h"
#include "store/proc_blocks.h"
#include "store/run_rows.h"

int64_t imports_latest(store_t *store)
{
    return sql_number(store, "SELECT max(id) FROM imports WHERE is_standing = 0");
}

int64_t imports_begin(store_t *store, const char *logs, int64_t now)
{
    return sql_insert(store, "INSERT INTO imports (began, logs) VALUES ($1, $2)", now,
                      text_without_erased(store, logs));
}

int64_t imports_standing_load(store_t *store, const char *logs, int64_t now)
{
    int64_t load = sql_number(
        store,
        "SELECT loads.id FROM imports JOIN loads ON import = imports.id WHERE is_standing = 1 AND logs = $1",
        logs);

    if (is_known(load))
        return load;
    int64_t import =
        sql_insert(store, "INSERT INTO imports (began, logs, is_finished, is_standing) VALUES ($1, $2, 1, 1)",
                   now, logs);
    return imports_begin_load(store, import);
}

/* A name such as "-" does not tell one log from another, so only the runs can show that it was read again. */
static bool has_read_again(store_t *store, int64_t earlier, run_test_fn has_seen, void *data)
{
    run_rows_write(store);
    sql_t *rows = sql_start(store,
                            "SELECT runs.id FROM loads CROSS JOIN runs WHERE import = $1"
                            " AND runs.id BETWEEN first_run AND last_run AND runs.load = loads.id",
                            earlier);
    int64_t count = 0, seen = 0;

    while (sql_row(store, rows)) {
        count++;
        if (has_seen(sql_integer(rows, 0), data))
            seen++;
    }
    return count > 0 && seen == count;
}

void imports_finish(store_t *store, int64_t import, run_test_fn has_seen, void *data)
{
    const int64_t earlier = sql_number(
        store,
        "SELECT id FROM imports WHERE id = (SELECT max(id) FROM imports WHERE id < $1 AND is_standing = 0)"
        " AND is_finished = 0 AND logs = (SELECT logs FROM imports WHERE id = $1)",
        import);

    if (is_known(earlier) && has_read_again(store, earlier, has_seen, data)) {
        sql_run(store, "UPDATE loads SET import = $1 WHERE import = $2", earlier, import);
        sql_run(store, "UPDATE imports SET is_finished = 1 WHERE id = $1", earlier);
    }
    sql_run(store, "UPDATE imports SET is_finished = 1 WHERE id = $1", import);
    sql_run(store, "DELETE FROM imports WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM loads WHERE import = $1)",
            import);
}

int64_t imports_begin_load(store_t *store, int64_t import)
{
    return sql_insert(store, "INSERT INTO loads (import, first_run) VALUES ($1, $2)", import,
                      runs_last_id(store) + 1);
}

void imports_save_load(store_t *store, const struct load *load)
{
    int64_t changed =
        sql_change(store,
                   "UPDATE loads SET first_run = least(first_run, $2), last_run = greatest(last_run, $3),"
                   " new = new + $4, updated = updated + $5, vague_ids = vague_ids | $6 WHERE id = $1",
                   load->id, load->first_run, runs_last_id(store), load->new, load->updated, load->vague_ids);

    if (changed == 0)
        store_fail(store, "this import was taken back while it ran");
}

void imports_note_overlap(store_t *store, int64_t earlier_load, int64_t later_load)
{
    sql_run(store, "INSERT INTO \"overlaps\" (earlier, later) VALUES ($1, $2) ON CONFLICT DO NOTHING",
            earlier_load, later_load);
}

void imports_note_safe_time(store_t *store, int64_t load, const char *cluster, struct span time)
{
    sql_run(store,
            "INSERT INTO vouched_times (load, cluster, since, until) VALUES ($1, $2, $3, $4)"
            " ON CONFLICT (load, cluster) DO UPDATE SET since = $3, until = $4",
            load, cluster, time.from, time.until);
}

GArray *imports_safe_times(store_t *store, const char *cluster)
{
    GArray *times = g_array_new(FALSE, FALSE, sizeof(struct span));
    sql_t *rows =
        sql_start(store, "SELECT since, until FROM vouched_times WHERE cluster = $1 ORDER BY since", cluster);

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

/* The engines share no aggregate for a bitwise or, so each bit is taken by itself. */
int64_t imports_vague_ids(store_t *store)
{
    return sql_number(store,
                      "SELECT coalesce(max(vague_ids & 1) + max(vague_ids & 2) + max(vague_ids & 4), 0)"
                      " FROM loads WHERE vague_ids > 0");
}

void imports_read(store_t *store, int64_t import, import_visit_fn visit, void *data)
{
    sql_t *rows = sql_start(store,
                            "SELECT imports.id, began, sum(new), sum(updated), logs, is_finished"
                            " FROM imports LEFT JOIN loads ON import = imports.id"
                            " WHERE $1 IS NULL OR imports.id = $1 GROUP BY imports.id ORDER BY imports.id",
                            null_if_unknown(import));

    while (sql_row(store, rows)) {
        struct import_entry entry = { .id = sql_integer(rows, 0),
                                      .began = sql_integer(rows, 1),
                                      .new = sql_integer(rows, 2),
                                      .updated = sql_integer(rows, 3),
                                      .logs = sql_lent_text(rows, 4),
                                      .is_finished = sql_integer(rows, 5) };
        visit(&entry, data);
    }
}

int64_t imports_latest_overlapping(store_t *store, int64_t import)
{
    return sql_number(store,
                      "SELECT max(other.import) FROM loads own JOIN \"overlaps\" ON earlier = own.id"
                      " JOIN loads other ON other.id = later WHERE own.import = $1 AND other.import != $1",
                      import);
}

void imports_take_back_load(store_t *store, int64_t load, struct reviser reviser)
{
    const int64_t first_run = sql_number(store, "SELECT first_run FROM loads WHERE id = $1", load);
    const int64_t last_run = sql_number(store, "SELECT last_run FROM loads WHERE id = $1", load);

    runs_take_back(store, load, first_run, last_run, reviser);
    blocks_remove_load(store, load);
    sql_run(store, "DELETE FROM \"overlaps\" WHERE later = $1 OR earlier = $1", load);
    sql_run(store, "DELETE FROM vouched_times WHERE load = $1", load);
    sql_run(store, "DELETE FROM loads WHERE id = $1", load);
}

void imports_take_back(store_t *store, int64_t import, struct reviser reviser)
{
    while (true) {
        const int64_t load = sql_number(store, "SELECT max(id) FROM loads WHERE import = $1", import);
        if (!is_known(load))
            break;
        imports_take_back_load(store, load, reviser);
    }
    sql_run(store, "DELETE FROM imports WHERE id = $1", import);
}
