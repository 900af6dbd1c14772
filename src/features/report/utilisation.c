#include "features/report/utilisation.h"

#include "store/clusters.h"
#include "store/days.h"
#include "store/syncs.h"

#include <math.h>
#include <string.h>
#include <time.h>

/* Sums of core time use NAN for unknown, which then spreads to whatever it is added to. */

#define ALL_PERIODS SIZE_MAX

struct cluster {
    GArray *capacities;
    int64_t known_until; /* its runs are stored up to here */
    GHashTable *used_in; /* core time by period, and under ALL_PERIODS its sum */
};

struct utilisation {
    const selection_t *selection;
    struct span window;
    GHashTable *clusters; /* by name: those that have a capacity and are selected, and those with usage */
};

static void cluster_free(void *data)
{
    struct cluster *cluster = data;

    g_array_unref(cluster->capacities);
    g_hash_table_unref(cluster->used_in);
    g_free(cluster);
}

static struct cluster *add_cluster(utilisation_t *utilisation, const char *name, GArray *capacities)
{
    struct cluster *cluster = g_new(struct cluster, 1);

    *cluster = (struct cluster){ capacities, utilisation->window.until, g_hash_table_new(NULL, NULL) };
    g_hash_table_insert(utilisation->clusters, g_strdup(name), cluster);
    return cluster;
}

static void note_end(const struct stored_run *stored, void *data)
{
    int64_t *latest = data;

    if (run_has_usage(&stored->run))
        *latest = MAX(*latest, run_usage_span(&stored->run).until);
}

/* Time that no pass has seen yet would look idle. Logs may have been imported since the last, though. */
static int64_t synced_until(store_t *store, const char *name)
{
    struct bookmark bookmark = { 0 };
    int64_t latest = UNKNOWN;

    if (!syncs_find(store, name, &bookmark, &latest))
        return UNKNOWN;
    g_free(bookmark.files);
    latest = is_known(latest) ? latest : bookmark.until;
    g_autofree bool *wanted = clusters_profiles(store, name);
    runs_read(store, &(struct run_query){ { latest, LAST_TIME }, wanted, UNKNOWN }, note_end, &latest);
    return latest;
}

static bool is_selected(const selection_t *selection, const char *name)
{
    char **items = selection->items[dimension_named("cluster") - dimensions];

    return !items || g_strv_contains((const char *const *)items, name);
}

utilisation_t *utilisation_new(store_t *store, const selection_t *selection)
{
    g_autoptr(GPtrArray) names = clusters_with_capacity(store);

    if (names->len == 0)
        return NULL;
    const struct span extent = days_extent(store), asked = selection->window;
    utilisation_t *utilisation = g_new(utilisation_t, 1);
    *utilisation =
        (utilisation_t){ selection,
                         { asked.from > 0 ? asked.from : extent.from, MIN(asked.until, time(NULL)) },
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, cluster_free) };
    for (size_t i = 0; i < names->len; i++) {
        if (!is_selected(selection, names->pdata[i]))
            continue;
        struct cluster *cluster =
            add_cluster(utilisation, names->pdata[i], clusters_capacities(store, names->pdata[i]));
        int64_t synced = synced_until(store, names->pdata[i]);
        if (is_known(synced) || asked.until >= LAST_TIME)
            cluster->known_until = is_known(synced) ? synced : extent.until;
    }
    return utilisation;
}

void utilisation_free(utilisation_t *utilisation)
{
    if (utilisation)
        g_hash_table_unref(utilisation->clusters);
    g_free(utilisation);
}

static void add_use(struct cluster *cluster, size_t period, int64_t core_ms)
{
    size_t sum = GPOINTER_TO_SIZE(g_hash_table_lookup(cluster->used_in, GSIZE_TO_POINTER(period)));

    g_hash_table_insert(cluster->used_in, GSIZE_TO_POINTER(period), GSIZE_TO_POINTER(sum + (size_t)core_ms));
}

void utilisation_note_use(utilisation_t *utilisation, const char *name, size_t period, int64_t core_ms)
{
    if (!utilisation)
        return;
    struct cluster *cluster = g_hash_table_lookup(utilisation->clusters, name ? name : "");
    if (!cluster)
        cluster =
            add_cluster(utilisation, name ? name : "", g_array_new(FALSE, FALSE, sizeof(struct capacity)));
    add_use(cluster, period, core_ms);
    add_use(cluster, ALL_PERIODS, core_ms);
}

/* A cluster of which neither capacity nor use is known in the span is taken not to have been there. */
static double core_ms_of(const struct cluster *cluster, struct span span, bool is_used)
{
    int64_t until = MIN(span.until, cluster->known_until), covered = 0;
    double core_ms = 0;

    for (size_t i = cluster->capacities->len; i-- > 0 && until > span.from;) {
        const struct capacity *capacity = &g_array_index(cluster->capacities, struct capacity, i);
        int64_t from = MAX(capacity->since, span.from);
        if (from < until && is_known(capacity->cores)) {
            core_ms += (double)capacity->cores * (double)(until - from) * 1000;
            covered += until - from;
        }
        until = MIN(until, from);
    }
    if (covered == 0)
        return is_used ? NAN : 0;
    return covered == MIN(span.until, cluster->known_until) - span.from ? core_ms : NAN;
}

/* Of one cluster, or with NULL of all. */
static double core_ms_in(const utilisation_t *utilisation, const char *name, struct span span, size_t period)
{
    GHashTableIter clusters;
    double core_ms = 0;
    void *key, *value;

    g_hash_table_iter_init(&clusters, utilisation->clusters);
    while (g_hash_table_iter_next(&clusters, &key, &value)) {
        const struct cluster *cluster = value;
        bool is_used = g_hash_table_lookup(cluster->used_in, GSIZE_TO_POINTER(period)) != NULL;
        if (!name || strcmp(name, key) == 0)
            core_ms += core_ms_of(cluster, span, is_used);
    }
    return core_ms;
}

/* A report's first and last periods are cut to the days that have usage, but idle days had capacity too. */
static GArray *whole_spans(const utilisation_t *utilisation, const grouping_t *grouping)
{
    const struct span window = utilisation->window;
    g_autoptr(GArray) whole =
        periods_between(grouping->unit, utilisation->selection->zone, window.from, window.until);
    GArray *spans = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct span)), grouping->periods->len);

    for (size_t i = 0, place = 0; i < whole->len && place < spans->len; i++) {
        const struct period *period = &g_array_index(whole, struct period, i);
        if (period->until > g_array_index(grouping->periods, struct period, place).since)
            g_array_index(spans, struct span, place++) = (struct span){ period->since, period->until };
    }
    return spans;
}

void utilisation_set_capacities(utilisation_t *utilisation, grouping_t *grouping)
{
    if (!utilisation)
        return;
    g_autoptr(GArray) spans = whole_spans(utilisation, grouping);
    size_t place = 0;

    while (place < grouping->by_count && grouping->by[place] != dimension_named("cluster"))
        place++;
    for (size_t i = 0; i < grouping->groups->len; i++) {
        struct group *group = grouping->groups->pdata[i];
        if (group->period < spans->len)
            group->capacity_ms =
                core_ms_in(utilisation, place < grouping->by_count ? group->labels[place] : NULL,
                           g_array_index(spans, struct span, group->period), group->period);
    }
    grouping->total.capacity_ms = core_ms_in(utilisation, NULL, utilisation->window, ALL_PERIODS);
}
