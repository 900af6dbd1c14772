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

/* What the store has for one cluster. */
struct vouched {
    struct span synced;
    GArray *exported; /* struct span, in order and apart */
};

struct vouching {
    store_t *store;
    GHashTable *noted;  /* cluster to struct coverage */
    GHashTable *stored; /* cluster to struct vouched, read when first needed */
    const char *last_cluster;
    struct coverage *last_noted;
};

static void vouched_free(void *vouched)
{
    g_array_unref(((struct vouched *)vouched)->exported);
    g_free(vouched);
}

vouching_t *vouching_new(store_t *store)
{
    vouching_t *vouching = g_new0(vouching_t, 1);

    vouching->store = store;
    vouching->noted = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    vouching->stored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, vouched_free);
    return vouching;
}

void vouching_free(vouching_t *vouching)
{
    g_hash_table_unref(vouching->noted);
    g_hash_table_unref(vouching->stored);
    g_free(vouching);
}

void vouching_begin_load(vouching_t *vouching)
{
    g_hash_table_remove_all(vouching->noted);
    g_hash_table_remove_all(vouching->stored);
    vouching->last_cluster = NULL;
}

static struct coverage *coverage_of(vouching_t *vouching, const char *cluster)
{
    if (texts_are_same(vouching->last_cluster, cluster))
        return vouching->last_noted;
    vouching->last_cluster = g_intern_string(cluster);
    vouching->last_noted = g_hash_table_lookup(vouching->noted, cluster);
    if (!vouching->last_noted) {
        vouching->last_noted = g_new(struct coverage, 1);
        *vouching->last_noted = (struct coverage){ LAST_TIME, 0 };
        g_hash_table_insert(vouching->noted, (char *)vouching->last_cluster, vouching->last_noted);
    }
    return vouching->last_noted;
}

void vouching_note(vouching_t *vouching, const struct run *record)
{
    if (record->trust < TRUST_SAFE || record->scheduler != SCHEDULER_SLURM || !record->cluster ||
        !run_has_ended(record))
        return;
    const struct span span = run_span(record);
    if (!is_known(span.until))
        return;
    struct coverage *coverage = coverage_of(vouching, record->cluster);
    coverage->first_end = MIN(coverage->first_end, span.until);
    coverage->last_submit = MAX(coverage->last_submit, is_known(record->submit) ? record->submit : span.from);
}

static struct span time_covered(const struct coverage *coverage)
{
    return (struct span){ MIN(coverage->first_end, coverage->last_submit),
                          MAX(coverage->first_end, coverage->last_submit) };
}

void vouching_save(vouching_t *vouching, int64_t load)
{
    GHashTableIter each;
    const char *cluster;
    const struct coverage *coverage;

    g_hash_table_iter_init(&each, vouching->noted);
    while (g_hash_table_iter_next(&each, (void **)&cluster, (void **)&coverage))
        imports_vouch(vouching->store, load, cluster, time_covered(coverage));
}

static const struct vouched *vouched_of(vouching_t *vouching, const char *cluster)
{
    struct vouched *vouched = g_hash_table_lookup(vouching->stored, cluster);
    struct bookmark bookmark = { 0 };
    int64_t synced;

    if (vouched)
        return vouched;
    vouched = g_new(struct vouched, 1);
    *vouched = (struct vouched){ { LAST_TIME, UNKNOWN }, imports_vouched_times(vouching->store, cluster) };
    if (syncs_find(vouching->store, cluster, &bookmark, &synced) && bookmark.until > bookmark.since)
        vouched->synced = (struct span){ bookmark.since, bookmark.until };
    g_free(bookmark.files);
    g_hash_table_insert(vouching->stored, g_strdup(cluster), vouched);
    return vouched;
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

static void sift_unconfirmed(const struct stored_run *stored, void *data)
{
    const struct search *search = data;
    const struct run *run = &stored->run;
    const struct span span = run_span(run);

    if (run->trust == TRUST_FORGEABLE && run_has_ended(run) && run_time(run) != 0 &&
        texts_are_same(run->cluster, search->cluster) && compare_spans(&span, &search->time) == 0)
        search->visit(stored, search->data);
}

void vouching_read_unconfirmed(vouching_t *vouching, run_visit_fn visit, void *data)
{
    struct search search = { .visit = visit, .data = data };
    const struct coverage *coverage;
    GHashTableIter each;

    g_hash_table_iter_init(&each, vouching->noted);
    while (g_hash_table_iter_next(&each, (void **)&search.cluster, (void **)&coverage)) {
        search.time = time_covered(coverage);
        const struct run_query query = { { search.time.from, search.time.until + 1 }, .job = UNKNOWN };
        runs_read(vouching->store, &query, sift_unconfirmed, &search);
    }
}

enum voucher vouching_find(vouching_t *vouching, const struct run *run)
{
    const struct span span =
        is_known(run_span(run).until) ? run_span(run) : (struct span){ run->submit, run->submit };

    if (!run->cluster || !is_known(span.until))
        return VOUCHER_NONE;
    const struct vouched *vouched = vouched_of(vouching, run->cluster);
    if (span.from <= vouched->synced.until && span.until >= vouched->synced.from)
        return VOUCHER_SYNC;
    if (vouched->exported->len > 0 &&
        bsearch(&span, vouched->exported->data, vouched->exported->len, sizeof span, compare_spans))
        return VOUCHER_EXPORT;
    return VOUCHER_NONE;
}
