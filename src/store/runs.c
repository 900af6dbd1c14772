#include "store/runs.h"

#include "core/match.h"
#include "store/days.h"
#include "store/pack.h"
#include "store/profiles.h"

#include <string.h>

#define SELECT_RUNS "SELECT id, load, profile, detail, steps FROM runs "

/* A step takes these from its run. */
#define INHERITED_FIELDS (PROFILE_FIELDS | NUMBER_BIT(job) | NUMBER_BIT(task) | NUMBER_BIT(id_form))

/* Keeps the bytes where `keep` says, or with NULL borrows them from the row. */
static bool read_row(store_t *store, sql_t *row, GStringChunk *keep, struct stored_run *stored)
{
    struct bytes detail = sql_bytes(row, 3), steps = sql_bytes(row, 4);

    if (keep) {
        detail.data = g_string_chunk_insert_len(keep, detail.data, (gssize)detail.length);
        steps.data = g_string_chunk_insert_len(keep, steps.data, (gssize)steps.length);
    }
    stored->id = sql_integer(row, 0);
    stored->load = sql_integer(row, 1);
    stored->profile = sql_integer(row, 2);
    stored->packed = detail.data;
    stored->packed_length = detail.length;
    stored->packed_steps = steps.data;
    stored->packed_steps_length = steps.length;

    const struct run *profile = profiles_get(store, stored->profile);
    if (profile)
        stored->run = *profile;
    if (profile && unpack_run(&detail, &stored->run))
        return true;
    sql_note_damage(store);
    return false;
}

void runs_unpack_steps(store_t *store, const struct stored_run *stored, GArray *steps)
{
    struct bytes packed = { stored->packed_steps, stored->packed_steps_length };
    const struct run *profile = profiles_get(store, stored->profile);

    while (profile && packed.length > 0) {
        struct run step = *profile;
        step.job = stored->run.job;
        step.task = stored->run.task;
        step.id_form = stored->run.id_form;
        if (!unpack_run(&packed, &step) || !step.step) {
            sql_note_damage(store);
            return;
        }
        g_array_append_val(steps, step);
    }
}

static void collect(store_t *store, sql_t *rows, GArray *found)
{
    struct stored_run stored;

    while (sql_row(store, rows))
        if (read_row(store, rows, store->found_bytes, &stored))
            g_array_append_val(found, stored);
}

static void start_finding(store_t *store, GArray *found)
{
    if (found->len > 0)
        g_string_chunk_clear(store->found_bytes);
    g_array_set_size(found, 0);
}

static int64_t highest_job(store_t *store)
{
    if (!is_known(store->highest_job))
        store->highest_job =
            sql_number(store,
                       "SELECT greatest(coalesce((SELECT max(job) FROM runs), 0),"
                       "  coalesce((SELECT max(alias) FROM runs WHERE alias IS NOT NULL), 0))",
                       "");
    return store->highest_job;
}

void runs_find_by_id(store_t *store, const struct run *record, GArray *found)
{
    int64_t raw_id = raw_id_of(record);

    start_finding(store, found);
    /* Ids mostly rise, which spares most new runs the search. */
    if (MIN(record->job, is_known(raw_id) ? raw_id : record->job) > highest_job(store))
        return;
    collect(store,
            sql_start(store,
                      SELECT_RUNS "WHERE job = ?1 AND task = ?2 UNION ALL " SELECT_RUNS
                                  "WHERE ?2 >= 0 AND job = ?3 AND task = -1 UNION ALL " SELECT_RUNS
                                  "WHERE alias = ?3 AND NOT (job = ?1 AND task = ?2)",
                      "iin", record->job, record->task, raw_id),
            found);
}

static int64_t span_class(struct span span)
{
    return span.until > span.from ? 64 - __builtin_clzll((uint64_t)(span.until - span.from)) : 0;
}

void runs_find_by_end(store_t *store, const struct run *record, GArray *found)
{
    struct span span = run_span(record);

    start_finding(store, found);
    collect(store,
            sql_start(store, SELECT_RUNS "WHERE span = ? AND until = ? ORDER BY profile, id LIMIT 50", "ii",
                      span_class(span), span.until),
            found);
}

int64_t runs_last_id(store_t *store)
{
    if (!is_known(store->last_run))
        store->last_run = sql_number(store, "SELECT coalesce(max(id), 0) FROM runs", "");
    return store->last_run;
}

/* Leaves the bytes in the store's scratch space, and returns the profile. */
static int64_t pack(store_t *store, const struct run *run)
{
    pack_run(g_string_truncate(store->packed, 0), run, ~PROFILE_FIELDS);
    g_string_truncate(store->packed_steps, 0);
    for (size_t i = 0; i < run->step_count; i++) {
        struct run step = run->steps[i];
        step.weak &= ~INHERITED_FIELDS;
        step.early &= ~INHERITED_FIELDS;
        pack_run(store->packed_steps, &step, ~INHERITED_FIELDS);
    }
    return profiles_id_of(store, run);
}

/* Writes what pack() has left. */
static void write_packed(store_t *store, int64_t id, int64_t load, int64_t profile, const struct run *run,
                         bool is_new)
{
    struct bytes detail = bytes_of(store->packed), steps = bytes_of(store->packed_steps);
    struct span span = run->state == STATE_STEPS_ONLY ? (struct span){ UNKNOWN, UNKNOWN } : run_span(run);
    int64_t alias = is_known(run->task) ? raw_id_of(run) : UNKNOWN;

    store->highest_job = MAX(highest_job(store), MAX(run->job, alias));
    sql_make_room(store, "runs", span.until);
    sql_run(store,
            is_new ? "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
                   : "UPDATE runs SET load = ?2, profile = ?3, job = ?4, task = ?5, alias = ?6, span = ?7,"
                     "  until = ?8, detail = ?9, steps = ?10 WHERE id = ?1",
            "iiiiiniibb", id, load, profile, run->job, run->task, alias, span_class(span), span.until,
            &detail, &steps);
    days_count_run(store, run, profile, 1);
}

void runs_add(store_t *store, int64_t load, const struct run *run)
{
    store->last_run = runs_last_id(store) + 1;
    write_packed(store, store->last_run, load, pack(store, run), run, true);
}

static bool holds(const GString *packed, const char *bytes, size_t length)
{
    return packed->len == length && memcmp(packed->str, bytes, length) == 0;
}

bool runs_is_same(store_t *store, const struct stored_run *old, const struct run *run)
{
    return pack(store, run) == old->profile && holds(store->packed, old->packed, old->packed_length) &&
           holds(store->packed_steps, old->packed_steps, old->packed_steps_length);
}

void runs_replace(store_t *store, int64_t load, const struct stored_run *old, const struct run *run)
{
    if (old->load != load)
        sql_run(store,
                "INSERT INTO replaced SELECT ?, id, load, profile, detail, steps FROM runs WHERE "
                "id = ? ON CONFLICT DO NOTHING",
                "ii", load, old->id);
    days_count_run(store, &old->run, old->profile, -1);
    write_packed(store, old->id, load, pack(store, run), run, false);
}

bool runs_get(store_t *store, int64_t id, struct stored_run *stored)
{
    sql_t *row = sql_start(store, SELECT_RUNS "WHERE id = ?", "i", id);

    g_string_chunk_clear(store->found_bytes);
    bool is_found = sql_row(store, row) && read_row(store, row, store->found_bytes, stored);
    sql_reset(row);
    return is_found;
}

/* `run` takes the place of `old`, with the steps and load of `like`. */
static void overwrite(store_t *store, const struct stored_run *old, const struct stored_run *like,
                      const struct run *run)
{
    int64_t profile = pack(store, run);

    g_string_append_len(g_string_truncate(store->packed_steps, 0), like->packed_steps,
                        (gssize)like->packed_steps_length);
    days_count_run(store, &old->run, old->profile, -1);
    write_packed(store, old->id, like->load, profile, run, false);
}

void runs_rewrite(store_t *store, const struct stored_run *old, const struct run *run)
{
    overwrite(store, old, old, run);
}

void runs_take_back(store_t *store, int64_t load, int64_t first_run, int64_t last_run, struct reviser reviser)
{
    sql_t *rows = sql_start(store, "SELECT id, load, profile, detail, steps FROM replaced WHERE by_load = ?",
                            "i", load);
    struct stored_run before, now;

    while (sql_row(store, rows)) {
        if (!read_row(store, rows, NULL, &before) || !runs_get(store, before.id, &now))
            continue;
        /* What agents have found since is no import's doing. */
        before.run.gpu_use = now.run.gpu_use;
        before.run.gpu_sampled = now.run.gpu_sampled;
        reviser.revise(now.id, &now.run, &before.run, reviser.data);
        overwrite(store, &now, &before, &before.run);
    }
    sql_run(store, "DELETE FROM replaced WHERE by_load = ?", "i", load);
    rows = sql_start(store, SELECT_RUNS "WHERE id BETWEEN ? AND ? AND load = ?", "iii", first_run, last_run,
                     load);
    while (sql_row(store, rows)) {
        if (!read_row(store, rows, NULL, &now))
            continue;
        reviser.revise(now.id, &now.run, NULL, reviser.data);
        days_count_run(store, &now.run, now.profile, -1);
    }
    sql_run(store, "DELETE FROM runs WHERE id BETWEEN ? AND ? AND load = ?", "iii", first_run, last_run,
            load);
    store->last_run = UNKNOWN;
}

#define SUMMING "SELECT id, load, profile, detail, NULL FROM "
#define LISTING "SELECT id, load, profile, detail, steps FROM "
#define IN_ORDER " ORDER BY job, task, until, id"
#define ALL_RUNS "runs WHERE is_marked(?1, profile)"
#define IN_WINDOW                                                                                            \
    "(WITH RECURSIVE classes(n, longest) AS (SELECT 0, CAST(1 AS BIGINT) UNION ALL SELECT n + 1, 2 * "       \
    "longest"                                                                                                \
    "  FROM classes WHERE n < 33) SELECT * FROM classes) AS c CROSS JOIN runs INDEXED BY runs_by_time"       \
    "  WHERE span = n AND until >= ?2 AND until < ?3 + longest AND is_marked(?1, profile)"

/* With NULL there are none, which lets every profile pass. */
static struct bytes marks_of(store_t *store, const bool *by_profile)
{
    return (struct bytes){ (const char *)by_profile, by_profile ? profiles_count(store) : 0 };
}

/* Filtering in SQL keeps unwanted runs out of the sort. */
static sql_t *start_query(store_t *store, const struct run_query *query)
{
    struct bytes marks = marks_of(store, query->wanted);

    if (is_known(query->job))
        return sql_start(store, LISTING ALL_RUNS " AND (job = ?2 OR alias = ?2)" IN_ORDER, "bi", &marks,
                         query->job);
    if (!is_known(query->window.from))
        return sql_start(store, query->is_listing ? LISTING ALL_RUNS IN_ORDER : SUMMING ALL_RUNS, "b",
                         &marks);
    return sql_start(store, query->is_listing ? LISTING IN_WINDOW IN_ORDER : SUMMING IN_WINDOW, "bii", &marks,
                     query->window.from, query->window.until);
}

bool runs_exist(store_t *store, const bool *by_profile)
{
    struct bytes marks = marks_of(store, by_profile);

    return is_known(sql_number(store, "SELECT 1 FROM " ALL_RUNS " LIMIT 1", "b", &marks));
}

void runs_read(store_t *store, const struct run_query *query, run_visit_fn visit, void *data)
{
    struct stored_run stored;

    for (sql_t *rows = start_query(store, query); sql_row(store, rows);)
        if (read_row(store, rows, NULL, &stored) && stored.run.state != STATE_STEPS_ONLY)
            visit(&stored, data);
}
