#include "store/days.h"

#include "db/sql.h"
#include "store/cells.h"
#include "store/runs.h"

/* Bounds the memory of one transaction. */
#define MAX_CHANGES 16000
/* Where every job has a name of its own, a day's cells by kind are too many to rewrite for each new run. */
#define FULL_PART ((size_t)(256 * KIB))

struct change {
    struct cell cell; /* first, so that a change is its own key */
    bool takes_away;
    char name[];
};

struct day_changes {
    GHashTable *by_key;
    struct change *last;
};

void day_changes_free(day_changes_t *changes)
{
    g_hash_table_unref(changes->by_key);
    g_free(changes);
}

static guint hash_cell(const void *key)
{
    const struct cell *cell = key;
    guint hash = cell->name ? g_str_hash(cell->name) : 0;

    return (((hash * 31 + (guint)cell->state) * 1009 + (guint)cell->cores) * 40503 + (guint)cell->day) *
               65599 +
           (guint)cell->profile;
}

static inline gboolean is_same_cell(const void *first, const void *second)
{
    const struct cell *a = first, *b = second;

    return a->day == b->day && a->profile == b->profile && a->state == b->state && a->cores == b->cores &&
           texts_are_same(a->name, b->name);
}

static struct change *change_for(store_t *store, const struct cell *key)
{
    if (store->day_changes && g_hash_table_size(store->day_changes->by_key) >= MAX_CHANGES)
        days_write_changes(store);
    if (!store->day_changes) {
        store->day_changes = g_new0(day_changes_t, 1);
        store->day_changes->by_key = g_hash_table_new_full(hash_cell, is_same_cell, g_free, NULL);
    }
    struct change *change = g_hash_table_lookup(store->day_changes->by_key, key);
    if (change)
        return change;
    size_t length = key->name ? strlen(key->name) + 1 : 0;
    change = g_malloc0(sizeof *change + length);
    memcpy(&change->cell, key, offsetof(struct cell, tally));
    if (key->name)
        change->cell.name = memcpy(change->name, key->name, length);
    g_hash_table_add(store->day_changes->by_key, change);
    return change;
}

static void note_change(store_t *store, const struct cell *part, int sign)
{
    struct change *change = store->day_changes ? store->day_changes->last : NULL;
    struct cell key;

    memcpy(&key, part, offsetof(struct cell, tally));
    if (store->skips_kinds) {
        key.state = key.cores = UNKNOWN;
        key.name = NULL;
    }
    if (!change || !is_same_cell(change, &key))
        change = change_for(store, &key);
    store->day_changes->last = change;
    change->takes_away |= sign < 0 && state_has_ended(key.state);
    tally_add(&change->cell.tally, &part->tally, sign);
}

struct span days_left_out(const struct run *run)
{
    const struct span span = run_span(run);
    const int64_t length = span.until - span.from;

    if (!run_has_ended(run) || !is_known(span.from) || length < SHORTEST_LONG_RUN ||
        length > LONGEST_LONG_RUN)
        return (struct span){ 0, 0 };
    return (struct span){ (span.from / DAY + 1) * DAY, span.until / DAY * DAY };
}

struct tally days_left_out_part(const struct run *run, const struct tally *whole, int64_t first_day,
                                int64_t end_day)
{
    const struct span left_out = days_left_out(run);
    const int64_t since = MAX(left_out.from, first_day * DAY), until = MIN(left_out.until, end_day * DAY);

    return since < until ? tally_part(whole, run_span(run), since, until) : (struct tally){ 0 };
}

inline void days_split_run(const struct run *run, int64_t profile, cell_visit_fn visit, void *data)
{
    if (!run_has_usage(run))
        return;
    const struct span span = run_usage_span(run);
    struct cell part = { is_known(span.until) ? span.until / DAY : NO_DAY,
                         profile,
                         run->state,
                         run->cores,
                         run->name,
                         tally_of_run(run) };
    if (part.day == NO_DAY || span.from / DAY == part.day) {
        visit(&part, data);
        return;
    }
    const struct tally whole = part.tally;
    const struct span left_out = days_left_out(run);
    for (part.day = span.from / DAY; part.day <= span.until / DAY; part.day++) {
        if (part.day * DAY == left_out.from && left_out.until > 0)
            part.day = left_out.until / DAY;
        part.tally = tally_part(&whole, span, part.day * DAY, (part.day + 1) * DAY);
        visit(&part, data);
    }
}

static void add_part(const struct cell *part, void *store)
{
    note_change(store, part, 1);
}

static void take_part_away(const struct cell *part, void *store)
{
    note_change(store, part, -1);
}

void days_count_run(store_t *store, const struct run *run, int64_t profile, int sign)
{
    days_split_run(run, profile, sign > 0 ? add_part : take_part_away, store);
}

int64_t days_month_of(int64_t day)
{
    return day - date_from_days(day).day + 1;
}

static int64_t month_after(int64_t day)
{
    return days_month_of(days_month_of(day) + 31);
}

static void add_list(store_t *store, GString *into, struct bytes list, bool by_kind)
{
    g_autoptr(GString) sum = g_string_sized_new(into->len + list.length);

    cells_add(store, sum, bytes_of(into), list, by_kind);
    g_string_append_len(g_string_truncate(into, 0), sum->str, (gssize)sum->len);
}

/* Adds the changes to the day's last part, or to all its parts together where some of them take away. */
static void write_list(store_t *store, enum level level, int64_t day, GString *list, bool takes_away)
{
    sql_t *parts = sql_start(store,
                             "SELECT part, sums FROM days WHERE level = ? AND day = ?"
                             "  ORDER BY part DESC LIMIT ?",
                             "iii", (int64_t)level, day, takes_away ? (int64_t)INT32_MAX : 1);
    int64_t part = 0;
    bool has_joined = false;

    while (sql_row(store, parts)) {
        struct bytes cells = sql_bytes(parts, 1);
        has_joined = takes_away || level != LEVEL_KIND || cells.length < FULL_PART;
        part = sql_integer(parts, 0) + !has_joined;
        if (has_joined)
            add_list(store, list, cells, level == LEVEL_KIND);
    }
    struct bytes cells = bytes_of(list);
    if (has_joined && (takes_away || cells.length == 0))
        sql_run(store, "DELETE FROM days WHERE level = ? AND day = ? AND part >= ?", "iii", (int64_t)level,
                day, part);
    if (cells.length > 0)
        sql_run(store,
                "INSERT INTO days (level, day, part, sums) VALUES (?1, ?2, ?3, ?4)"
                "  ON CONFLICT (level, day, part) DO UPDATE SET sums = ?4",
                "iiib", (int64_t)level, day, part, &cells);
}

/* A change's place in the order of writing. Sorting these keeps out of the changes themselves. */
struct ranked {
    int64_t day, profile;
    const struct change *change;
};

static int compare_profiles(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;

    return (a->profile > b->profile) - (a->profile < b->profile);
}

static int compare_days(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;

    if (a->day != b->day)
        return a->day > b->day ? 1 : -1;
    return a->profile != b->profile ? compare_profiles(a, b)
                                    : cell_compare(&a->change->cell, &b->change->cell);
}

static void write_by_kind(store_t *store, const struct ranked *changes, size_t count, GString *list)
{
    bool takes_away = false;

    g_string_truncate(list, 0);
    for (const struct ranked *each = changes; each < changes + count; each++) {
        if (state_has_ended(each->change->cell.state))
            cell_pack(list, &each->change->cell, true);
        takes_away |= each->change->takes_away;
    }
    if (list->len > 0)
        write_list(store, LEVEL_KIND, changes->day, list, takes_away);
}

/* The changes are in order of profile. */
static void write_by_profile(store_t *store, enum level level, int64_t day, const struct ranked *changes,
                             size_t count, GString *list)
{
    g_string_truncate(list, 0);
    for (size_t next = 0; next < count;) {
        struct cell sum = changes[next++].change->cell;
        for (; next < count && changes[next].profile == sum.profile; next++)
            tally_add(&sum.tally, &changes[next].change->cell.tally, 1);
        cell_pack(list, &sum, false);
    }
    if (list->len > 0)
        write_list(store, level, day, list, false);
}

static size_t count_before(const struct ranked *changes, size_t count, int64_t end_day)
{
    size_t before = 0;

    while (before < count && changes[before].day < end_day)
        before++;
    return before;
}

/* The changes are those of one month, or of NO_DAY, in order. */
static void write_month(store_t *store, struct ranked *changes, size_t count, GString *list)
{
    const int64_t first_day = changes->day;

    for (size_t done = 0, in_day; done < count; done += in_day) {
        in_day = count_before(changes + done, count - done, changes[done].day + 1);
        write_by_kind(store, changes + done, in_day, list);
        write_by_profile(store, LEVEL_DAY, changes[done].day, changes + done, in_day, list);
    }
    if (first_day == NO_DAY)
        return;
    qsort(changes, count, sizeof *changes, compare_profiles);
    write_by_profile(store, LEVEL_MONTH, days_month_of(first_day), changes, count, list);
}

void days_write_changes(store_t *store)
{
    day_changes_t *changes = g_steal_pointer(&store->day_changes);
    GHashTableIter each;
    size_t count = 0;

    if (!changes)
        return;
    g_autofree struct ranked *ranked = g_new(struct ranked, g_hash_table_size(changes->by_key));
    g_autoptr(GString) list = g_string_new(NULL);
    g_hash_table_iter_init(&each, changes->by_key);
    for (const struct change *change; g_hash_table_iter_next(&each, (void **)&change, NULL);)
        ranked[count++] = (struct ranked){ change->cell.day, change->cell.profile, change };
    qsort(ranked, count, sizeof *ranked, compare_days);
    for (size_t done = 0, in_month; done < count; done += in_month) {
        int64_t day = ranked[done].day;
        in_month = count_before(ranked + done, count - done, day == NO_DAY ? 0 : month_after(day));
        write_month(store, ranked + done, in_month, list);
    }
    day_changes_free(changes);
}

void days_read_level(store_t *store, enum level level, int64_t first_day, int64_t end_day,
                     cell_visit_fn visit, void *data)
{
    if (first_day >= end_day)
        return;
    if (level == LEVEL_KIND && store->skips_kinds) {
        store->skips_kinds = false;
        days_rebuild(store);
    }
    days_write_changes(store);
    sql_t *rows = sql_start(
        store, "SELECT day, sums FROM days WHERE level = ? AND day >= ? AND day < ? ORDER BY day, part",
        "iii", (int64_t)level, first_day, end_day);

    while (sql_row(store, rows)) {
        struct cell cell = { sql_integer(rows, 0) };
        for (struct bytes list = sql_bytes(rows, 1); cell_unpack(store, &list, &cell, level == LEVEL_KIND);)
            visit(&cell, data);
    }
}

void days_sum(store_t *store, int64_t first_day, int64_t end_day, bool by_kind, cell_visit_fn visit,
              void *data)
{
    int64_t first_month = first_day <= 0 ? 0 : month_after(first_day - 1), end_month = days_month_of(end_day);

    if (by_kind || first_month >= end_month) {
        days_read_level(store, by_kind ? LEVEL_KIND : LEVEL_DAY, first_day, end_day, visit, data);
        return;
    }
    days_read_level(store, LEVEL_DAY, first_day, first_month, visit, data);
    days_read_level(store, LEVEL_MONTH, first_month, end_month, visit, data);
    days_read_level(store, LEVEL_DAY, end_month, end_day, visit, data);
}

struct day_reader {
    int64_t first_day, end_day;
    day_sums_fn visit;
    void *data;
};

static void hand_on(const struct cell *cell, void *data)
{
    const struct day_reader *reader = data;

    reader->visit(cell->day, cell->profile, &cell->tally, reader->data);
}

static void hand_on_long_run(const struct stored_run *stored, void *data)
{
    const struct day_reader *reader = data;
    const struct tally whole = tally_of_run(&stored->run);
    const struct tally part = days_left_out_part(&stored->run, &whole, reader->first_day, reader->end_day);

    if (!tally_is_empty(&part))
        reader->visit(MIN(days_left_out(&stored->run).until / DAY, reader->end_day) - 1, stored->profile,
                      &part, reader->data);
}

void days_read(store_t *store, int64_t first_day, int64_t end_day, day_sums_fn visit, void *data)
{
    struct day_reader reader = { first_day, end_day, visit, data };
    const struct run_query long_runs = { { first_day * DAY, end_day * DAY },
                                         .job = UNKNOWN,
                                         .is_long = true };

    days_read_level(store, LEVEL_DAY, first_day, end_day, hand_on, &reader);
    runs_read(store, &long_runs, hand_on_long_run, &reader);
}

struct span days_extent(store_t *store)
{
    const int64_t level = LEVEL_DAY;

    days_write_changes(store);
    int64_t first = sql_number(store, "SELECT min(day) FROM days WHERE level = ? AND day >= 0", "i", level);
    int64_t last = sql_number(store, "SELECT max(day) FROM days WHERE level = ?", "i", level);

    return is_known(first) && last < LAST_TIME / DAY ? (struct span){ first * DAY, (last + 1) * DAY }
                                                     : (struct span){ 0, 0 };
}

static void count_again(const struct stored_run *stored, void *store)
{
    days_count_run(store, &stored->run, stored->profile, 1);
}

void days_rebuild(store_t *store)
{
    g_clear_pointer(&store->day_changes, day_changes_free);
    sql_run(store, "DELETE FROM days", "");
    runs_read(store, &(struct run_query){ { UNKNOWN, UNKNOWN }, .job = UNKNOWN }, count_again, store);
    days_write_changes(store);
}
