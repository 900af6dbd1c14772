#include "features/import/safe_times.h"

#include "store/imports.h"
#include "store/syncs.h"

/*
 * sacct lists the jobs that were there at some time of a window, which the export does not state. The window
 * began no later than the first end, and ended no earlier than the last submission.
 */
struct coverage {
    int64_t first_end, last_submit;
};

/* The safe times that the store has for one cluster. */
struct stored_times {
    struct span synced;
    GArray *exported; /* struct span, in order and apart */
};

struct safe_times {
    store_t *store;
    GHashTable *noted;        /* cluster to struct coverage, of the current log */
    GHashTable *stored;       /* cluster to struct stored_times, read when first needed */
    const char *last_cluster; /* with its coverage, since most records have the cluster of the one before */
    struct coverage *last_noted;
};

static void stored_times_free(void *stored)
{
    g_array_unref(((struct stored_times *)stored)->exported);
    g_free(stored);
}

safe_times_t *safe_times_new(store_t *store)
{
    safe_times_t *times = g_new0(safe_times_t, 1);

    times->store = store;
    times->noted = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    times->stored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, stored_times_free);
    return times;
}

void safe_times_free(safe_times_t *times)
{
    g_hash_table_unref(times->noted);
    g_hash_table_unref(times->stored);
    g_free(times);
}

void safe_times_begin_load(safe_times_t *times)
{
    g_hash_table_remove_all(times->noted);
    g_hash_table_remove_all(times->stored);
    times->last_cluster = NULL;
}

static struct coverage *coverage_of(safe_times_t *times, const char *cluster)
{
    if (texts_are_same(times->last_cluster, cluster))
        return times->last_noted;
    times->last_cluster = g_intern_string(cluster);
    times->last_noted = g_hash_table_lookup(times->noted, cluster);
    if (!times->last_noted) {
        times->last_noted = g_new(struct coverage, 1);
        *times->last_noted = (struct coverage){ .first_end = LAST_TIME, .last_submit = 0 };
        g_hash_table_insert(times->noted, (char *)times->last_cluster, times->last_noted);
    }
    return times->last_noted;
}

void safe_times_note(safe_times_t *times, const struct run *record)
{
    if (record->trust < TRUST_SAFE || record->scheduler != SCHEDULER_SLURM || !record->cluster ||
        !run_has_ended(record))
        return;
    const struct span span = run_span(record);
    if (!is_known(span.until))
        return;
    struct coverage *coverage = coverage_of(times, record->cluster);
    coverage->first_end = MIN(coverage->first_end, span.until);
    coverage->last_submit = MAX(coverage->last_submit, is_known(record->submit) ? record->submit : span.from);
}

static struct span time_covered(const struct coverage *coverage)
{
    return (struct span){ MIN(coverage->first_end, coverage->last_submit),
                          MAX(coverage->first_end, coverage->last_submit) };
}

void safe_times_save(safe_times_t *times, int64_t load)
{
    GHashTableIter each;
    const char *cluster;
    const struct coverage *coverage;

    g_hash_table_iter_init(&each, times->noted);
    while (g_hash_table_iter_next(&each, (void **)&cluster, (void **)&coverage))
        imports_note_safe_time(times->store, load, cluster, time_covered(coverage));
}

static const struct stored_times *stored_times_of(safe_times_t *times, const char *cluster)
{
    struct stored_times *stored = g_hash_table_lookup(times->stored, cluster);
    struct bookmark bookmark = { 0 };
    int64_t synced;

    if (stored)
        return stored;
    stored = g_new(struct stored_times, 1);
    *stored = (struct stored_times){ .synced = { LAST_TIME, UNKNOWN },
                                     .exported = imports_safe_times(times->store, cluster) };
    if (syncs_find(times->store, cluster, &bookmark, &synced) && bookmark.until > bookmark.since)
        stored->synced = (struct span){ bookmark.since, bookmark.until };
    g_free(bookmark.files);
    g_hash_table_insert(times->stored, g_strdup(cluster), stored);
    return stored;
}

/* For bsearch(): 0 if the two share an instant. */
static int compare_spans(const void *first, const void *second)
{
    const struct span *a = first, *b = second;

    return (a->from > b->until) - (a->until < b->from);
}

struct search {
    const char *cluster;
    struct span time;
    run_visit_fn visit;
    void *data;
};

static void visit_if_unconfirmed(const struct stored_run *stored, void *data)
{
    const struct search *search = data;
    const struct run *run = &stored->run;
    const struct span span = run_span(run);

    if (run->trust == TRUST_FORGEABLE && run_has_ended(run) && run_time(run) != 0 &&
        texts_are_same(run->cluster, search->cluster) && compare_spans(&span, &search->time) == 0)
        search->visit(stored, search->data);
}

void safe_times_read_unconfirmed(safe_times_t *times, run_visit_fn visit, void *data)
{
    struct search search = { .visit = visit, .data = data };
    const struct coverage *coverage;
    GHashTableIter each;

    g_hash_table_iter_init(&each, times->noted);
    while (g_hash_table_iter_next(&each, (void **)&search.cluster, (void **)&coverage)) {
        search.time = time_covered(coverage);
        const struct run_query query = { { search.time.from, search.time.until + 1 }, .job = UNKNOWN };
        runs_read(times->store, &query, visit_if_unconfirmed, &search);
    }
}

enum safe_source safe_times_source(safe_times_t *times, const struct run *run)
{
    struct span span = run_span(run);

    if (!is_known(span.until))
        span = (struct span){ run->submit, run->submit };
    if (!run->cluster || !is_known(span.until))
        return SAFE_SOURCE_NONE;
    const struct stored_times *stored = stored_times_of(times, run->cluster);
    if (span.from <= stored->synced.until && span.until >= stored->synced.from)
        return SAFE_SOURCE_SYNC;
    if (stored->exported->len > 0 &&
        bsearch(&span, stored->exported->data, stored->exported->len, sizeof span, compare_spans))
        return SAFE_SOURCE_EXPORT;
    return SAFE_SOURCE_NONE;
}
