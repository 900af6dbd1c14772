#include "store/days.h"

#include "store/pack.h"

/* Bounds the memory of one transaction. */
#define MOST_CHANGES 100000

struct change {
    int64_t day, profile;
    struct tally tally;
};

static guint hash_change(const void *key)
{
    const struct change *change = key;

    return (guint)change->day * 40503U + (guint)change->profile;
}

static int order_of(const struct change *a, const struct change *b)
{
    return a->day != b->day ? (a->day > b->day) - (a->day < b->day)
                            : (a->profile > b->profile) - (a->profile < b->profile);
}

static gboolean is_same_change(const void *a, const void *b)
{
    return order_of(a, b) == 0;
}

static int compare_changes(const void *a, const void *b)
{
    return order_of(*(struct change *const *)a, *(struct change *const *)b);
}

static void note_change(store_t *store, int64_t day, int64_t profile, const struct tally *part, int sign)
{
    struct change key, *change;

    key.day = day;
    key.profile = profile;
    if (store->day_changes && g_hash_table_size(store->day_changes) >= MOST_CHANGES)
        days_write_changes(store);
    if (!store->day_changes)
        store->day_changes = g_hash_table_new_full(hash_change, is_same_change, g_free, NULL);
    if (!(change = g_hash_table_lookup(store->day_changes, &key))) {
        change = g_new(struct change, 1);
        *change = (struct change){ day, profile };
        g_hash_table_add(store->day_changes, change);
    }
    tally_add(&change->tally, part, sign);
}

void days_count_run(store_t *store, const struct run *run, int64_t profile, int sign)
{
    if (!run_has_usage(run))
        return;
    struct tally whole = tally_of_run(run);
    struct span span = run_usage_span(run);
    if (!is_known(span.until) || span.from / DAY == span.until / DAY) {
        note_change(store, is_known(span.until) ? span.until / DAY : NO_DAY, profile, &whole, sign);
        return;
    }
    for (int64_t day = span.from / DAY; day <= span.until / DAY; day++) {
        struct tally part = tally_part(&whole, span, day * DAY, (day + 1) * DAY);
        note_change(store, day, profile, &part, sign);
    }
}

static bool unpack_cell(store_t *store, struct bytes *sums, struct change *cell)
{
    uint64_t profile;

    if (sums->length == 0)
        return false;
    if (!unpack_number(sums, &profile) || !unpack_tally(sums, &cell->tally)) {
        sql_note_damage(store);
        return false;
    }
    cell->profile = (int64_t)profile;
    return true;
}

static void pack_cell(GString *out, const struct change *cell)
{
    if (tally_is_empty(&cell->tally))
        return;
    pack_number(out, (uint64_t)cell->profile);
    pack_tally(out, &cell->tally);
}

/* Both are in order of profile. Returns how many of the changes were for that day. */
static size_t write_day(store_t *store, struct change *const *changes, size_t count, GString *out)
{
    struct change cell = { changes[0]->day };
    sql_t *row = sql_start(store, "SELECT sums FROM days WHERE day = ?", "i", cell.day);
    struct bytes sums = sql_row(store, row) ? sql_bytes(row, 0) : (struct bytes){ 0 };
    bool has_cell = unpack_cell(store, &sums, &cell);
    size_t done = 0;

    for (; done < count && changes[done]->day == cell.day; done++) {
        for (; has_cell && cell.profile <= changes[done]->profile;
             has_cell = unpack_cell(store, &sums, &cell)) {
            if (cell.profile < changes[done]->profile)
                pack_cell(out, &cell);
            else
                tally_add(&changes[done]->tally, &cell.tally, 1);
        }
        pack_cell(out, changes[done]);
    }
    if (has_cell) {
        pack_cell(out, &cell);
        g_string_append_len(out, sums.data, (gssize)sums.length);
    }
    sql_reset(row);
    sums = bytes_of(out);
    if (sums.length > 0)
        sql_run(store,
                "INSERT INTO days (day, sums) VALUES (?1, ?2) ON CONFLICT (day) DO UPDATE SET sums = ?2",
                "ib", cell.day, &sums);
    else
        sql_run(store, "DELETE FROM days WHERE day = ?", "i", cell.day);
    return done;
}

void days_write_changes(store_t *store)
{
    g_autoptr(GHashTable) table = g_steal_pointer(&store->day_changes);
    guint count = 0;

    if (!table)
        return;
    g_autofree struct change **changes = (struct change **)g_hash_table_get_keys_as_array(table, &count);
    g_autoptr(GString) out = g_string_new(NULL);
    qsort(changes, count, sizeof *changes, compare_changes);
    for (size_t done = 0; done < count;)
        done += write_day(store, changes + done, count - done, g_string_truncate(out, 0));
}

void days_read(store_t *store, int64_t first_day, int64_t end_day, day_sums_fn visit, void *data)
{
    sql_t *rows = sql_start(store, "SELECT day, sums FROM days WHERE day >= ? AND day < ? ORDER BY day", "ii",
                            first_day, end_day);

    while (sql_row(store, rows)) {
        struct change cell = { sql_integer(rows, 0) };
        for (struct bytes sums = sql_bytes(rows, 1); unpack_cell(store, &sums, &cell);)
            visit(cell.day, cell.profile, &cell.tally, data);
    }
}

struct span days_extent(store_t *store)
{
    int64_t first = sql_number(store, "SELECT min(day) FROM days WHERE day >= 0", "");
    int64_t last = sql_number(store, "SELECT max(day) FROM days", "");

    return is_known(first) && last < LAST_TIME / DAY ? (struct span){ first * DAY, (last + 1) * DAY }
                                                     : (struct span){ 0, 0 };
}
