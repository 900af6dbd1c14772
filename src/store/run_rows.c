#include "store/run_rows.h"

#include "db/attachment.h"
#include "db/deferred.h"
#include "db/sql.h"
#include "db/sqlite/engine.h"
#include "model/match.h"
#include "store/profiles.h"
#include "store/run_places.h"

#define WITH_STEPS "SELECT id, load, profile, job, task, alias, until, detail, steps FROM "
#define WITHOUT_STEPS "SELECT id, load, profile, job, task, alias, until, detail, NULL FROM "

/* Fetching so many rows that nobody asked for costs less than another statement. */
#define WIDEST_GAP 16
/* Ranges that hold far more rows than were asked for are left to single searches. */
#define SPARE_ROWS 256
/* A throwaway store holds this much before it writes any run. */
#define MAX_HELD ((size_t)(192 * MIB))
/* Going through all that it holds so many times costs about as much as writing it. */
#define MAX_SCANS 64

static const char *const columns[] = { "id",   "load",  "profile", "job",   "task", "alias",
                                       "span", "until", "detail",  "steps", NULL };
static const struct bulk runs_table = { .table = "runs", .columns = columns };

/* The cache, and what is known of the table, for one transaction. */
struct run_rows {
    store_t *store;
    run_cache_t *cache;           /* NULL until an import needs it */
    int64_t last_id, highest_job; /* UNKNOWN until they are asked for */
    bool are_all_unwritten;       /* the table is empty, so the cache has every row */
    int scans;                    /* how many queries have gone through the cache */
};

static void defer_row(const struct run_row *row, void *data)
{
    struct run_rows *rows = data;

    rows->are_all_unwritten = false;
    run_places_note(rows->store, row->id, row->profile);
    deferred_add(rows->store, &runs_table, row->id, row->load, row->profile, row->job, row->task,
                 null_if_unknown(row->alias), row->span, row->until, row->detail, row->steps);
}

static void defer_new_rows(G_GNUC_UNUSED store_t *store, void *state)
{
    struct run_rows *rows = state;

    if (rows->cache)
        run_cache_write(rows->cache, defer_row, rows);
}

static void init_rows(store_t *store, void *state)
{
    *(struct run_rows *)state =
        (struct run_rows){ .store = store, .last_id = UNKNOWN, .highest_job = UNKNOWN };
}

static void free_cache(void *state)
{
    g_clear_pointer(&((struct run_rows *)state)->cache, run_cache_free);
}

static struct run_rows *rows_of(store_t *store)
{
    static const struct attachment_type type = {
        .size = sizeof(struct run_rows), .init = init_rows, .flush = defer_new_rows, .clear = free_cache
    };

    return attachment_get(store, &type);
}

void run_rows_write(store_t *store)
{
    defer_new_rows(store, rows_of(store));
    deferred_write(store, &runs_table);
}

/* This and the next ask the table only while no row waits, since adding a row makes both known. */
static int64_t last_id(struct run_rows *rows)
{
    if (!is_known(rows->last_id)) {
        rows->last_id = sql_number(rows->store, "SELECT coalesce(max(id), 0) FROM runs");
        rows->are_all_unwritten = rows->last_id == 0;
    }
    return rows->last_id;
}

static int64_t highest_job(struct run_rows *rows)
{
    if (!is_known(rows->highest_job))
        rows->highest_job =
            sql_number(rows->store, "SELECT greatest(coalesce((SELECT max(job) FROM runs), 0),"
                                    " coalesce((SELECT max(alias) FROM runs WHERE alias IS NOT NULL), 0))");
    return rows->highest_job;
}

int64_t run_rows_last_id(store_t *store)
{
    return last_id(rows_of(store));
}

static run_cache_t *cache_of(struct run_rows *rows)
{
    if (!rows->cache)
        rows->cache = run_cache_new(last_id(rows) > 0 ? highest_job(rows) : UNKNOWN);
    return rows->cache;
}

/* Returns how many there were. */
static int64_t visit_rows(store_t *store, sql_t *statement, run_row_fn visit, void *data)
{
    int64_t count = 0;

    while (sql_row(store, statement)) {
        const struct run_row row = { .id = sql_integer(statement, 0),
                                     .load = sql_integer(statement, 1),
                                     .profile = sql_integer(statement, 2),
                                     .job = sql_integer(statement, 3),
                                     .task = sql_integer(statement, 4),
                                     .alias = sql_quantity(statement, 5),
                                     .until = sql_integer(statement, 6),
                                     .detail = sql_bytes(statement, 7),
                                     .steps = sql_bytes(statement, 8) };
        visit(&row, data);
        count++;
    }
    return count;
}

size_t search_keys_of(const struct run *record, struct search_key keys[MAX_SEARCH_KEYS])
{
    const struct run_key own = { record->job, record->task }, raw = { raw_id_of(record), UNKNOWN };
    size_t count = 0;

    keys[count++] = (struct search_key){ .index = BY_ID, .key = own };
    if (is_known(raw.job) && run_key_compare(raw, own) != 0)
        keys[count++] = (struct search_key){ .index = BY_ID, .key = raw };
    if (is_known(raw.job))
        keys[count++] = (struct search_key){ .index = BY_ALIAS, .key = raw };
    return count;
}

/* A range to fetch, and how many keys in it were asked for. */
struct wanted_range {
    struct key_range range;
    int64_t keys;
};

/* Extends one range by the next. Returns false if that begins before it, or far beyond its end. */
static bool join_ranges(struct wanted_range *into, const struct wanted_range *next)
{
    const struct run_key end = into->range.last, start = next->range.first;
    const int64_t gap = start.job == end.job ? start.task - end.task : start.job - end.job;

    if (run_key_compare(start, into->range.first) < 0 || gap > WIDEST_GAP)
        return false;
    /* A key that is asked for again makes no room for more rows. */
    if (run_key_compare(next->range.last, end) > 0) {
        into->range.last = next->range.last;
        into->keys += next->keys;
    }
    return true;
}

static void append_range(GArray *ranges, const struct wanted_range *range)
{
    if (ranges->len == 0 || !join_ranges(&g_array_index(ranges, struct wanted_range, ranges->len - 1), range))
        g_array_append_vals(ranges, range, 1);
}

static int compare_ranges(const void *first, const void *second)
{
    const struct wanted_range *a = first, *b = second;

    return run_key_compare(a->range.first, b->range.first);
}

static sql_t *start_range(store_t *store, enum run_index index, struct key_range range, int64_t limit)
{
    deferred_write(store, &runs_table);
    if (index == BY_ALIAS)
        return sql_start(store, WITH_STEPS "runs WHERE alias BETWEEN $1 AND $2 LIMIT $3", range.first.job,
                         range.last.job, limit);
    /* This may fetch more, but is quicker for each row. */
    if (range.first.job != range.last.job && !is_known(range.first.task) && !is_known(range.last.task))
        return sql_start(store, WITH_STEPS "runs WHERE job BETWEEN $1 AND $2 LIMIT $3", range.first.job,
                         range.last.job, limit);
    return sql_start(store,
                     WITH_STEPS "runs WHERE (job, task) >= ($1, $2) AND (job, task) <= ($3, $4) LIMIT $5",
                     range.first.job, range.first.task, range.last.job, range.last.task, limit);
}

static void keep_row(const struct run_row *row, void *cache)
{
    if (!run_cache_has(cache, (struct run_key){ row->job, row->task }, row->id))
        run_cache_add(cache, row, ROW_WRITTEN);
}

static void fetch_ranges(store_t *store, run_cache_t *cache, enum run_index index, GArray *ranges)
{
    g_autoptr(GArray) joined = g_array_new(FALSE, FALSE, sizeof(struct wanted_range));

    g_array_sort(ranges, compare_ranges);
    for (size_t i = 0; i < ranges->len; i++)
        append_range(joined, &g_array_index(ranges, struct wanted_range, i));
    for (size_t i = 0; i < joined->len; i++) {
        const struct wanted_range *wanted = &g_array_index(joined, struct wanted_range, i);
        const int64_t limit = wanted->keys * WIDEST_GAP + SPARE_ROWS;
        const int64_t fetched =
            visit_rows(store, start_range(store, index, wanted->range, limit), keep_row, cache);
        if (fetched < limit)
            run_cache_cover(cache, index, wanted->range);
    }
}

void run_rows_expect(store_t *store, const struct run *records, size_t count)
{
    struct run_rows *rows = rows_of(store);
    g_autoptr(GArray) by_id = g_array_new(FALSE, FALSE, sizeof(struct wanted_range));
    g_autoptr(GArray) by_alias = g_array_new(FALSE, FALSE, sizeof(struct wanted_range));

    if (!store->is_throwaway || run_cache_size(cache_of(rows)) > MAX_HELD) {
        defer_new_rows(store, rows);
        free_cache(rows);
    }
    run_cache_t *cache = cache_of(rows);
    run_cache_uncover(cache);
    if (rows->are_all_unwritten)
        return;
    for (size_t i = 0; i < count; i++) {
        struct search_key keys[MAX_SEARCH_KEYS];
        for (size_t k = search_keys_of(&records[i], keys); k-- > 0;) {
            const struct wanted_range one = { .range = { keys[k].key, keys[k].key }, .keys = 1 };
            if (!run_cache_covers(cache, keys[k].index, keys[k].key))
                append_range(keys[k].index == BY_ID ? by_id : by_alias, &one);
        }
    }
    fetch_ranges(store, cache, BY_ID, by_id);
    fetch_ranges(store, cache, BY_ALIAS, by_alias);
}

void run_rows_find_by_id(store_t *store, const struct run *record, run_row_fn visit, void *data)
{
    struct run_rows *rows = rows_of(store);
    struct search_key keys[MAX_SEARCH_KEYS];
    const size_t count = search_keys_of(record, keys);
    bool is_covered = rows->cache != NULL;

    /* Ids mostly rise, which spares most new runs the search. */
    int64_t lowest_job = keys[0].key.job;
    for (size_t i = 1; i < count; i++)
        lowest_job = MIN(lowest_job, keys[i].key.job);
    if (lowest_job > highest_job(rows))
        return;

    for (size_t i = 0; i < count && is_covered; i++)
        is_covered = run_cache_covers(rows->cache, keys[i].index, keys[i].key);
    if (is_covered) {
        for (size_t i = 0; i < count; i++)
            run_cache_find(rows->cache, keys[i].index, keys[i].key, visit, data);
        return;
    }
    static const char query[] = WITH_STEPS "runs WHERE job = $1 AND task = $2"
                                           " UNION ALL " WITH_STEPS "runs WHERE job = $3 AND task = -1"
                                           " UNION ALL " WITH_STEPS "runs WHERE alias = $3";
    run_rows_write(store);
    sql_t *found = sql_start(store, query, record->job, record->task, null_if_unknown(raw_id_of(record)));
    visit_rows(store, found, visit, data);
}

/* A run lasts less than 2^class seconds. */
static int64_t span_class(struct span span)
{
    return span.until > span.from ? 64 - __builtin_clzll((uint64_t)(span.until - span.from)) : 0;
}

void run_rows_find_by_end(store_t *store, struct span span, run_row_fn visit, void *data)
{
    run_rows_write(store);
    sql_t *found =
        sql_start(store, WITH_STEPS "runs WHERE span = $1 AND until = $2 ORDER BY profile, id LIMIT 50",
                  span_class(span), span.until);
    visit_rows(store, found, visit, data);
}

#define IN_RANGE "runs WHERE id BETWEEN $1 AND $2 AND ($3 < 0 OR load = $3)"

void run_rows_read_range(store_t *store, struct id_range range, run_row_fn visit, void *data)
{
    run_rows_write(store);
    sql_t *found = sql_start(store, WITH_STEPS IN_RANGE " ORDER BY id", range.first, range.last, range.load);
    visit_rows(store, found, visit, data);
}

void run_rows_remove(store_t *store, struct id_range range)
{
    struct run_rows *rows = rows_of(store);

    run_rows_write(store);
    free_cache(rows);
    sql_run(store, "DELETE FROM " IN_RANGE, range.first, range.last, range.load);
    rows->last_id = UNKNOWN;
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

static void note_ids(struct run_rows *rows, const struct run_row *row)
{
    const int64_t highest = highest_job(rows);

    rows->highest_job = MAX(highest, MAX(row->job, row->alias));
}

void run_rows_add(store_t *store, struct run_row *row)
{
    struct run_rows *rows = rows_of(store);
    run_cache_t *cache = cache_of(rows);

    row->id = last_id(rows) + 1;
    rows->last_id = row->id;
    note_ids(rows, row);
    run_cache_add(cache, row, ROW_UNWRITTEN);
}

void run_rows_change(store_t *store, struct run_key old, const struct run_row *row)
{
    struct run_rows *rows = rows_of(store);

    note_ids(rows, row);
    if (rows->cache) {
        const bool is_unwritten = run_cache_remove(rows->cache, old, row->id) == ROW_UNWRITTEN;
        run_cache_add(rows->cache, row, is_unwritten ? ROW_UNWRITTEN : ROW_WRITTEN);
        if (is_unwritten)
            return;
    }
    run_places_note(store, row->id, row->profile);
    deferred_write(store, &runs_table);
    sql_make_room(store, "runs", row->until);
    sql_run(store,
            "UPDATE runs SET load = $2, profile = $3, job = $4, task = $5, alias = $6, span = $7, until = $8,"
            " detail = $9, steps = $10 WHERE id = $1",
            row->id, row->load, row->profile, row->job, row->task, null_if_unknown(row->alias), row->span,
            row->until, row->detail, row->steps);
}

#define IN_ORDER " ORDER BY job, task, until, id"
#define ALL_RUNS "runs WHERE is_marked($1, profile)"

/*
 * The runs that may touch the window from $2 to $3, by one search of the index for each class of length from
 * $4 to $5. Those of class n end before $3 + 2^n. Both bounds come from the classes, or PostgreSQL would read
 * all runs from the first bound on. Only SQLite can be told which index to use.
 */
#define IN_WINDOW(index_hint)                                                                                \
    "(WITH RECURSIVE classes(n, earliest, beyond) AS (SELECT 0, CAST($2 AS BIGINT), CAST($3 AS BIGINT) + 1"  \
    " UNION ALL SELECT n + 1, earliest, 2 * beyond - $3 FROM classes WHERE n < 33)"                          \
    " SELECT * FROM classes WHERE n BETWEEN $4 AND $5) AS c CROSS JOIN runs " index_hint                     \
    " WHERE span = n AND until >= earliest AND until < beyond AND is_marked($1, profile)"

/* Returns the blob for is_marked(). With NULL it is empty, which lets every profile pass. */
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

static const char *window_query(const store_t *store, bool is_listing)
{
    if (store->engine == &sqlite_engine)
        return is_listing ? WITH_STEPS IN_WINDOW("INDEXED BY runs_by_time") IN_ORDER
                          : WITHOUT_STEPS IN_WINDOW("INDEXED BY runs_by_time");
    return is_listing ? WITH_STEPS IN_WINDOW("") IN_ORDER : WITHOUT_STEPS IN_WINDOW("");
}

/*
 * The runs at the places of the wanted profiles that may touch the window, as IN_WINDOW has it. Each engine
 * has its own way to be told that the places come first.
 */
#define WANTED_AND_NEAR                                                                                      \
    " is_marked($1, its_profile) AND until >= $2"                                                            \
    " AND until < $3 + (CAST(1 AS BIGINT) << CAST(span AS INTEGER))"
/* $1 has a byte for each profile, which is 1 if it is wanted. An owner is the id of such a profile. */
#define DISTANCE_TO_NEXT_OWNER "instr(substr($1, owner + 2), x'01')"
#define OWNERS                                                                                               \
    "(WITH RECURSIVE marked(owner) AS (SELECT -1 UNION ALL SELECT owner + " DISTANCE_TO_NEXT_OWNER           \
    " FROM marked WHERE " DISTANCE_TO_NEXT_OWNER " > 0) SELECT owner FROM marked WHERE owner >= 0)"
#define STRETCHES                                                                                            \
    "(WITH RECURSIVE stretches(stretch) AS (SELECT 0 UNION ALL SELECT stretch + 1 FROM stretches"            \
    " WHERE stretch < (SELECT max(id) / 65536 FROM runs)) SELECT * FROM stretches)"
#define FIRST_OF_OWNER FIRST_PLACE("stretch", "owner")
#define PLACE_IS_OWNERS "place BETWEEN " FIRST_OF_OWNER " AND " FIRST_OF_OWNER " + 1023"
#define AT_PLACES_ON_SQLITE                                                                                  \
    OWNERS " CROSS JOIN " STRETCHES " CROSS JOIN run_places CROSS JOIN runs WHERE " PLACE_IS_OWNERS          \
           " AND " RUN_IS_AT_PLACE " AND" WANTED_AND_NEAR
#define AT_PLACES_ON_POSTGRESQL                                                                              \
    "run_places CROSS JOIN LATERAL (SELECT * FROM runs WHERE " RUN_IS_AT_PLACE                               \
    " OFFSET 0) AS found WHERE" WANTED_AND_NEAR

static const char *places_query(const store_t *store, bool is_listing)
{
    if (store->engine == &sqlite_engine)
        return is_listing ? WITH_STEPS AT_PLACES_ON_SQLITE IN_ORDER : WITHOUT_STEPS AT_PLACES_ON_SQLITE;
    return is_listing ? WITH_STEPS AT_PLACES_ON_POSTGRESQL IN_ORDER : WITHOUT_STEPS AT_PLACES_ON_POSTGRESQL;
}

/* Filtering in SQL keeps unwanted runs out of the sort. */
static sql_t *start_query(store_t *store, const struct run_query *query)
{
    const struct bytes marks = marks_of(store, query->wanted);
    const struct class_range classes = classes_of(query);

    if (is_known(query->job))
        return sql_start(store, WITH_STEPS ALL_RUNS " AND (job = $2 OR alias = $2)" IN_ORDER, marks,
                         query->job);
    if (run_places_suit(store, query))
        return sql_start(store, places_query(store, query->is_listing), marks, query->window.from,
                         is_known(query->window.from) ? query->window.until : LAST_TIME);
    if (!is_known(query->window.from))
        return sql_start(store, query->is_listing ? WITH_STEPS ALL_RUNS IN_ORDER : WITHOUT_STEPS ALL_RUNS,
                         marks);
    return sql_start(store, window_query(store, query->is_listing), marks, query->window.from,
                     query->window.until, classes.first, classes.last);
}

/* A query that is answered from the cache. */
struct scan {
    const struct run_query *query;
    struct class_range classes;
    run_row_fn visit;
    void *data;
};

static void scan_row(const struct run_row *row, void *data)
{
    const struct scan *scan = data;
    const struct span window = scan->query->window;

    if (row->span < scan->classes.first || row->span > scan->classes.last)
        return;
    if (is_known(window.from) &&
        (row->until < window.from || row->until >= window.until + (INT64_C(1) << row->span)))
        return;
    if (!scan->query->wanted || scan->query->wanted[row->profile])
        scan->visit(row, scan->data);
}

void run_rows_read(store_t *store, const struct run_query *query, run_row_fn visit, void *data)
{
    struct run_rows *rows = rows_of(store);
    const bool is_all_in_cache = store->is_throwaway && rows->cache && rows->are_all_unwritten;

    if (is_all_in_cache && !query->is_listing && !is_known(query->job) && rows->scans < MAX_SCANS) {
        struct scan scan = { .query = query, .classes = classes_of(query), .visit = visit, .data = data };
        rows->scans++;
        run_cache_read(rows->cache, scan_row, &scan);
        return;
    }
    run_rows_write(store);
    visit_rows(store, start_query(store, query), visit, data);
}

bool run_rows_exist(store_t *store, const bool *by_profile)
{
    const struct bytes marks = marks_of(store, by_profile);

    run_rows_write(store);
    return sql_exists(store, "SELECT 1 FROM " ALL_RUNS " LIMIT 1", marks);
}
