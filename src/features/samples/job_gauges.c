#include "features/samples/job_gauges.h"

#include "model/job_id.h"
#include "store/job_series.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_MAX_JOBS 10000
#define LATE_MS (MINUTE * 1000) /* how long a sample may take to get here */

struct gauges {
    const char *cluster, *id, *user; /* kept by the store, so that equal ones have one address */
    int64_t first_ms, nodes;
    int64_t values[METRICS];
    bool lacks[METRICS]; /* some node does not know it, so the sum would be too low */
};

struct gathering {
    store_t *store;
    int64_t now_ms;
    GHashTable *jobs; /* a set of struct gauges */
};

static guint hash_job(const void *key)
{
    return g_direct_hash(((const struct gauges *)key)->id);
}

static gboolean is_same_job(const void *first, const void *second)
{
    const struct gauges *a = first, *b = second;

    return a->id == b->id && a->cluster == b->cluster && a->user == b->user;
}

static struct gauges *gauges_of(struct gathering *gathering, const job_series_t *series)
{
    g_autofree char *id = job_id_text(&(struct job_id){ .job = series->job, .task = series->task }, '_');
    g_autofree char *uid = g_strdup_printf("%" PRId64, series->uid);
    struct gauges key = {
        .cluster = store_keep(gathering->store, series->cluster),
        .id = store_keep(gathering->store, id),
        .user = store_keep(gathering->store, series->user ? series->user : uid),
        .first_ms = series->first_ms,
    };
    struct gauges *gauges = g_hash_table_lookup(gathering->jobs, &key);

    if (gauges)
        return gauges;
    for (enum metric metric = 0; metric < METRICS; metric++)
        key.values[metric] = UNKNOWN;
    gauges = g_new(struct gauges, 1);
    *gauges = key;
    g_hash_table_add(gathering->jobs, gauges);
    return gauges;
}

static void add_series(const job_series_t *series, void *data)
{
    struct gathering *gathering = data;

    if (!is_unbroken(gathering->now_ms - LATE_MS - series->last_ms, series->interval_ms))
        return;
    struct gauges *gauges = gauges_of(gathering, series);
    gauges->nodes++;
    gauges->first_ms = MIN(gauges->first_ms, series->first_ms);
    for (enum metric metric = 0; metric < METRICS; metric++) {
        if (!job_series_has_metric(series, metric))
            continue;
        gauges->values[metric] = quantity_plus(gauges->values[metric], series->latest[metric]);
        gauges->lacks[metric] |= !is_known(series->latest[metric]);
    }
}

/* Puts the widest jobs first, and then the oldest, so that the choice changes little between scrapes. */
static int by_importance(const void *first, const void *second)
{
    const struct gauges *a = first, *b = second;

    if (a->nodes != b->nodes)
        return compare_integers(b->nodes, a->nodes);
    if (a->first_ms != b->first_ms)
        return compare_integers(a->first_ms, b->first_ms);
    return strcmp(a->id, b->id);
}

static struct value value_of(const struct gauges *gauges, enum metric metric)
{
    return value_quantity(gauges->lacks[metric] ? UNKNOWN : gauges->values[metric]);
}

void job_gauges_gather(const struct request *request, table_t *clusters, table_t *jobs)
{
    const char *limit = config_get(request->config, "server", "metrics_jobs");
    g_autoptr(GHashTable) found = g_hash_table_new_full(hash_job, is_same_job, g_free, NULL);
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    struct gathering gathering = { .store = request->store,
                                   .now_ms = g_get_real_time() / 1000,
                                   .jobs = found };
    int64_t max_jobs = DEFAULT_MAX_JOBS;

    if (limit)
        parse_count(limit, &max_jobs);
    stored_series_read_open(request->store, gathering.now_ms - DAY * 1000, add_series, &gathering);
    ADD_COLUMNS(jobs, { "cluster" }, { "job_id" }, { "user" }, { "nodes" }, { "cores" }, { "memory" },
                { "gpus_busy" }, { "gpu_memory" });
    g_autoptr(GList) ranked = g_list_sort(g_hash_table_get_keys(found), by_importance);
    for (const GList *each = ranked; each; each = each->next) {
        const struct gauges *gauges = each->data;
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, gauges->cluster));
        g_hash_table_insert(counts, (void *)gauges->cluster, GSIZE_TO_POINTER(count + 1));
        if ((int64_t)table_rows(jobs) < max_jobs)
            ADD_ROW(jobs, value_text(gauges->cluster), value_text(gauges->id), value_text(gauges->user),
                    value_quantity(gauges->nodes), value_of(gauges, METRIC_CORES),
                    value_of(gauges, METRIC_MEMORY), value_of(gauges, METRIC_GPU),
                    value_of(gauges, METRIC_GPU_MEMORY));
    }
    ADD_COLUMNS(clusters, { "cluster" }, { "jobs" });
    g_autoptr(GList) names = g_hash_table_get_keys(counts);
    for (const GList *name = names; name; name = name->next)
        ADD_ROW(clusters, value_text(name->data),
                value_quantity(GPOINTER_TO_INT(g_hash_table_lookup(counts, name->data))));
}
