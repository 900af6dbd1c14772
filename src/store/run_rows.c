#include "store/run_rows.h"

#include "db/deferred.h"
#include "db/sql.h"
#include "model/match.h"
#include "store/profiles.h"

#define COLUMNS "SELECT id, load, profile, job, task, alias, until, detail, "
#define WITH_STEPS COLUMNS "steps FROM "
#define WITHOUT_STEPS COLUMNS "NULL FROM "

/* Fetching so many rows that nobody asked for costs less than another statement. */
#define WIDEST_GAP 16
/* Ranges that hold far more rows than were asked for are left to single searches. */
#define SPARE_ROWS 256
/* A throwaway store holds this much before it writes any run. */
#define MAX_HELD ((size_t)(192 * MIB))
/* Going through all that it holds so many times costs about as much as writing it. */
#define MAX_SIFTINGS 64

struct run_rows {
    run_cache_t *cache; /* NULL until an import needs it */
    int64_t last_id, highest_job;
    bool are_all_unwritten;
    int siftings;
};

void run_rows_free(run_rows_t *rows)
{
    g_clear_pointer(&rows->cache, run_cache_free);
    g_free(rows);
}

static run_rows_t *rows_of(store_t *store)
{
    if (store->runs)
        return store->runs;
    store->runs = g_new(run_rows_t, 1);
    *store->runs = (run_rows_t){ NULL, UNKNOWN, UNKNOWN };
    return store->runs;
}

static void write_row(const struct run_row *row, void *store)
{
    static const struct bulk bulk = { "runs",
                                      "id, load, profile, job, task, alias, span, until, detail, steps",
                                      "iiiiiniibb" };

    rows_of(store)->are_all_unwritten = false;
    deferred_add(store, &bulk, row->id, row->load, row->profile, row->job, row->task, row->alias, row->span,
                 row->until, &row->detail, &row->steps);
}

void run_rows_write(store_t *store)
{
    if (store->runs && store->runs->cache)
        run_cache_write(store->runs->cache, write_row, store);
}

static void empty_cache(store_t *store)
{
    run_rows_write(store);
    g_clear_pointer(&rows_of(store)->cache, run_cache_free);
}

/* These two are asked of the table only while no row waits. */
int64_t runs_last_id(store_t *store)
{
    run_rows_t *rows = rows_of(store);

    if (!is_known(rows->last_id)) {
        rows->last_id = sql_number(store, "SELECT coalesce(max(id), 0) FROM runs", "");
        rows->are_all_unwritten = rows->last_id == 0;
    }
    return rows->last_id;
}

static int64_t highest_job(store_t *store)
{
    run_rows_t *rows = rows_of(store);

    if (!is_known(rows->highest_job))
        rows->highest_job =
            sql_number(store,
                       "SELECT greatest(coalesce((SELECT max(job) FROM runs), 0),"
                       "  coalesce((SELECT max(alias) FROM runs WHERE alias IS NOT NULL), 0))",
                       "");
    return rows->highest_job;
}

static run_cache_t *cache_of(store_t *store)
{
    if (!rows_of(store)->cache)
        store->runs->cache = run_cache_new(runs_last_id(store) > 0 ? highest_job(store) : UNKNOWN);
    return store->runs->cache;
}

/* Returns how many there were. */
static int64_t visit_rows(store_t *store, sql_t *rows, run_row_fn visit, void *data)
{
    int64_t count = 0;

    for (; sql_row(store, rows); count++)
        visit(&(struct run_row){ sql_integer(rows, 0), sql_integer(rows, 1), sql_integer(rows, 2),
                                 sql_integer(rows, 3), sql_integer(rows, 4), sql_quantity(rows, 5), 0,
                                 sql_integer(rows, 6), sql_bytes(rows, 7), sql_bytes(rows, 8) },
              data);
    return count;
}

size_t run_probes_of(const struct run *record, struct run_probe probes[MAX_PROBES])
{
    const struct run_key raw = { raw_id_of(record), UNKNOWN };
    size_t count = 0;

    probes[count++] = (struct run_probe){ BY_ID, { record->job, record->task } };
    if (is_known(raw.job) && run_key_compare(raw, probes[0].key) != 0)
        probes[count++] = (struct run_probe){ BY_ID, raw };
    if (is_known(raw.job))
        probes[count++] = (struct run_probe){ BY_ALIAS, raw };
    return count;
}

static sql_t *start_range(store_t *store, enum run_index index, struct key_range range, int64_t most)
{
    if (index == BY_ALIAS)
        return sql_start(store, WITH_STEPS "runs WHERE alias BETWEEN ? AND ? LIMIT ?", "iii", range.first.job,
                         range.last.job, most);
    /* This may fetch more, but is quicker for each row. */
    if (range.first.job != range.last.job && !is_known(range.first.task) && !is_known(range.last.task))
        return sql_start(store, WITH_STEPS "runs WHERE job BETWEEN ? AND ? LIMIT ?", "iii", range.first.job,
                         range.last.job, most);
    return sql_start(store, WITH_STEPS "runs WHERE (job, task) >= (?, ?) AND (job, task) <= (?, ?) LIMIT ?",
                     "iiiii", range.first.job, range.first.task, range.last.job, range.last.task, most);
}

struct wish {
    struct key_range range;
    int64_t keys;
};

static bool is_near(struct run_key last, struct run_key next)
{
    return next.job == last.job ? next.task - last.task <= WIDEST_GAP : next.job - last.job <= WIDEST_GAP;
}

/* False if it begins before the other, or far beyond. */
static bool join_wish(struct wish *into, const struct wish *wish)
{
    if (run_key_compare(wish->range.first, into->range.first) < 0 ||
        !is_near(into->range.last, wish->range.first))
        return false;
    /* A key that is wished for again makes no room for more rows. */
    if (run_key_compare(wish->range.last, into->range.last) > 0) {
        into->range.last = wish->range.last;
        into->keys += wish->keys;
    }
    return true;
}

static int compare_wishes(const void *a, const void *b)
{
    return run_key_compare(((const struct wish *)a)->range.first, ((const struct wish *)b)->range.first);
}

static void keep_row(const struct run_row *row, void *cache)
{
    if (!run_cache_has(cache, (struct run_key){ row->job, row->task }, row->id))
        run_cache_add(cache, row, ROW_WRITTEN);
}

static void fetch(store_t *store, enum run_index index, GArray *wishes)
{
    g_array_sort(wishes, compare_wishes);
    for (size_t next = 0; next < wishes->len;) {
        struct wish wish = g_array_index(wishes, struct wish, next++);
        while (next < wishes->len && join_wish(&wish, &g_array_index(wishes, struct wish, next)))
            next++;
        int64_t most = wish.keys * WIDEST_GAP + SPARE_ROWS;
        if (visit_rows(store, start_range(store, index, wish.range, most), keep_row, cache_of(store)) < most)
            run_cache_cover(cache_of(store), index, wish.range);
    }
}

void runs_expect(store_t *store, const struct run *records, size_t count)
{
    g_autoptr(GArray) by_id = g_array_new(FALSE, FALSE, sizeof(struct wish)),
                      by_alias = g_array_new(FALSE, FALSE, sizeof(struct wish));
    struct run_probe probes[MAX_PROBES];

    if (!store->is_throwaway || run_cache_size(cache_of(store)) > MAX_HELD)
        empty_cache(store);
    run_cache_t *cache = cache_of(store);
    run_cache_uncover(cache);
    for (size_t i = 0; i < count && !store->runs->are_all_unwritten; i++) {
        for (size_t k = run_probes_of(&records[i], probes); k-- > 0;) {
            GArray *wishes = probes[k].index == BY_ID ? by_id : by_alias;
            const struct wish wish = { { probes[k].key, probes[k].key }, 1 };
            if (!run_cache_covers(cache, probes[k].index, probes[k].key) &&
                (wishes->len == 0 || !join_wish(&g_array_index(wishes, struct wish, wishes->len - 1), &wish)))
                g_array_append_val(wishes, wish);
        }
    }
    fetch(store, BY_ID, by_id);
    fetch(store, BY_ALIAS, by_alias);
}

void run_rows_find_by_id(store_t *store, const struct run *record, run_row_fn visit, void *data)
{
    struct run_probe probes[MAX_PROBES];
    size_t count = run_probes_of(record, probes);
    int64_t highest = highest_job(store);
    run_cache_t *cache = store->runs->cache;
    bool is_covered = cache != NULL, is_new = true;

    /* Ids mostly rise, which spares most new runs the search. */
    for (size_t i = 0; i < count; i++)
        is_new &= probes[i].key.job > highest;
    if (is_new)
        return;
    for (size_t i = 0; i < count && is_covered; i++)
        is_covered = run_cache_covers(cache, probes[i].index, probes[i].key);
    for (size_t i = 0; i < count && is_covered; i++)
        run_cache_find(cache, probes[i].index, probes[i].key, visit, data);
    if (is_covered)
        return;
    run_rows_write(store);
    visit_rows(store,
               sql_start(store,
                         WITH_STEPS "runs WHERE job = ?1 AND task = ?2 UNION ALL " WITH_STEPS
                                    "runs WHERE job = ?3 AND task = -1 UNION ALL " WITH_STEPS
                                    "runs WHERE alias = ?3",
                         "iin", record->job, record->task, raw_id_of(record)),
               visit, data);
}

/* A run lasts less than 2^class seconds. */
static int64_t span_class(struct span span)
{
    return span.until > span.from ? 64 - __builtin_clzll((uint64_t)(span.until - span.from)) : 0;
}

void run_rows_find_by_end(store_t *store, struct span span, run_row_fn visit, void *data)
{
    run_rows_write(store);
    visit_rows(store,
               sql_start(store, WITH_STEPS "runs WHERE span = ? AND until = ? ORDER BY profile, id LIMIT 50",
                         "ii", span_class(span), span.until),
               visit, data);
}

#define IN_RANGE "runs WHERE id BETWEEN ?1 AND ?2 AND (?3 < 0 OR load = ?3)"

void run_rows_read_range(store_t *store, struct id_range range, run_row_fn visit, void *data)
{
    run_rows_write(store);
    visit_rows(
        store,
        sql_start(store, WITH_STEPS IN_RANGE " ORDER BY id", "iii", range.first, range.last, range.load),
        visit, data);
}

void run_rows_remove(store_t *store, struct id_range range)
{
    empty_cache(store);
    sql_run(store, "DELETE FROM " IN_RANGE, "iii", range.first, range.last, range.load);
    store->runs->last_id = UNKNOWN;
}

struct run_row run_row_of(const struct run *run)
{
    struct span span = run->state == STATE_STEPS_ONLY ? (struct span){ UNKNOWN, UNKNOWN } : run_span(run);

    return (struct run_row){ .job = run->job,
                             .task = run->task,
                             .alias = is_known(run->task) ? raw_id_of(run) : UNKNOWN,
                             .span = span_class(span),
                             .until = span.until };
}

static void note_ids(store_t *store, const struct run_row *row)
{
    int64_t highest = highest_job(store);

    store->runs->highest_job = MAX(highest, MAX(row->job, row->alias));
}

void run_rows_add(store_t *store, struct run_row *row)
{
    run_cache_t *cache = cache_of(store);

    row->id = runs_last_id(store) + 1;
    store->runs->last_id = row->id;
    note_ids(store, row);
    run_cache_add(cache, row, ROW_UNWRITTEN);
}

void run_rows_change(store_t *store, struct run_key old, const struct run_row *row)
{
    run_cache_t *cache = rows_of(store)->cache;
    bool is_unwritten = cache && run_cache_remove(cache, old, row->id) == ROW_UNWRITTEN;

    note_ids(store, row);
    if (cache)
        run_cache_add(cache, row, is_unwritten ? ROW_UNWRITTEN : ROW_WRITTEN);
    if (is_unwritten)
        return;
    sql_make_room(store, "runs", row->until);
    sql_run(store,
            "UPDATE runs SET load = ?2, profile = ?3, job = ?4, task = ?5, alias = ?6, span = ?7, until = ?8,"
            "  detail = ?9, steps = ?10 WHERE id = ?1",
            "iiiiiniibb", row->id, row->load, row->profile, row->job, row->task, row->alias, row->span,
            row->until, &row->detail, &row->steps);
}

#define IN_ORDER " ORDER BY job, task, until, id"
#define ALL_RUNS "runs WHERE is_marked(?1, profile)"
/* Both bounds come from the classes, or PostgreSQL would read all runs from the first bound on. */
#define CLASSES                                                                                              \
    "(WITH RECURSIVE classes(n, earliest, beyond) AS (SELECT 0, CAST(?2 AS BIGINT), CAST(?3 AS BIGINT) + 1"  \
    "  UNION ALL SELECT n + 1, earliest, 2 * beyond - ?3 FROM classes WHERE n < 33)"                         \
    "  SELECT * FROM classes WHERE n BETWEEN ?4 AND ?5) AS c"
#define IN_WINDOW                                                                                            \
    CLASSES " CROSS JOIN runs INDEXED BY runs_by_time"                                                       \
            "  WHERE span = n AND until >= earliest AND until < beyond AND is_marked(?1, profile)"

/* With NULL there are none, which lets every profile pass. */
static struct bytes marks_of(store_t *store, const bool *by_profile)
{
    return (struct bytes){ (const char *)by_profile, by_profile ? profiles_count(store) : 0 };
}

struct class_range {
    int64_t first, last;
};

static struct class_range classes_of(const struct run_query *query)
{
    if (query->is_long)
        return (struct class_range){ span_class((struct span){ 0, SHORTEST_LONG_RUN }),
                                     span_class((struct span){ 0, LONGEST_LONG_RUN }) };
    return (struct class_range){ 0, span_class((struct span){ 0, LAST_TIME }) };
}

/* Filtering in SQL keeps unwanted runs out of the sort. */
static sql_t *start_query(store_t *store, const struct run_query *query)
{
    struct bytes marks = marks_of(store, query->wanted);

    if (is_known(query->job))
        return sql_start(store, WITH_STEPS ALL_RUNS " AND (job = ?2 OR alias = ?2)" IN_ORDER, "bi", &marks,
                         query->job);
    if (!is_known(query->window.from))
        return sql_start(store, query->is_listing ? WITH_STEPS ALL_RUNS IN_ORDER : WITHOUT_STEPS ALL_RUNS,
                         "b", &marks);
    return sql_start(store, query->is_listing ? WITH_STEPS IN_WINDOW IN_ORDER : WITHOUT_STEPS IN_WINDOW,
                     "biiii", &marks, query->window.from, query->window.until, classes_of(query).first,
                     classes_of(query).last);
}

struct sifting {
    const struct run_query *query;
    struct class_range classes;
    run_row_fn visit;
    void *data;
};

static void sift(const struct run_row *row, void *data)
{
    const struct sifting *sifting = data;
    const struct span window = sifting->query->window;

    if (row->span >= sifting->classes.first && row->span <= sifting->classes.last &&
        (!is_known(window.from) ||
         (row->until >= window.from && row->until < window.until + (INT64_C(1) << row->span))) &&
        (!sifting->query->wanted || sifting->query->wanted[row->profile]))
        sifting->visit(row, sifting->data);
}

void run_rows_read(store_t *store, const struct run_query *query, run_row_fn visit, void *data)
{
    run_rows_t *rows = rows_of(store);

    if (store->is_throwaway && rows->cache && rows->are_all_unwritten && !query->is_listing &&
        !is_known(query->job) && rows->siftings++ < MAX_SIFTINGS) {
        run_cache_read(rows->cache, sift, &(struct sifting){ query, classes_of(query), visit, data });
        return;
    }
    run_rows_write(store);
    visit_rows(store, start_query(store, query), visit, data);
}

bool runs_exist(store_t *store, const bool *by_profile)
{
    struct bytes marks = marks_of(store, by_profile);

    run_rows_write(store);
    return is_known(sql_number(store, "SELECT 1 FROM " ALL_RUNS " LIMIT 1", "b", &marks));
}
