#include "features/idle/lookout.h"

#include "base/host_name.h"
#include "model/job_series_match.h"
#include "store/agents.h"
#include "store/job_series.h"

#include <inttypes.h>

struct lookout {
    int64_t now_ms;
    GHashTable *heard;  /* from key_of_node() to when its agent was last heard */
    GHashTable *by_job; /* from key_of_job() to an array of struct watched_series */
};

static char *key_of_node(const char *cluster, const char *host)
{
    g_autofree char *name = host_short_name(host);

    return g_strconcat(name, " ", cluster, NULL);
}

/* Grid Engine's nodes may call a job that is no array task 1, and no job is both. */
static char *key_of_job(const char *cluster, int64_t scheduler, int64_t job, int64_t task)
{
    if (scheduler == SCHEDULER_GRID_ENGINE && !is_known(task))
        task = 1;
    return g_strdup_printf("%" PRId64 " %" PRId64 " %s", job, task, cluster);
}

static void add_agent(const struct agent *agent, void *data)
{
    const lookout_t *lookout = data;

    g_hash_table_insert(lookout->heard, key_of_node(agent->cluster, agent->host),
                        GSIZE_TO_POINTER(agent->seen));
}

static void clear_watched(void *watched)
{
    job_series_free(((struct watched_series *)watched)->series);
}

static void add_series(const job_series_t *series, void *data)
{
    const lookout_t *lookout = data;
    g_autofree char *node = key_of_node(series->cluster, series->host);
    g_autofree char *job = key_of_job(series->cluster, series->scheduler, series->job, series->task);
    GArray *of_job = g_hash_table_lookup(lookout->by_job, job);
    void *heard = g_hash_table_lookup(lookout->heard, node);
    struct watched_series watched = { .series = job_series_new(series),
                                      .heard = heard ? (int64_t)GPOINTER_TO_SIZE(heard) : UNKNOWN };

    memcpy(watched.series->numbers, series->numbers, sizeof series->numbers);
    watched.series->idle = series->idle;
    if (!of_job) {
        of_job = g_array_new(FALSE, FALSE, sizeof watched);
        g_array_set_clear_func(of_job, clear_watched);
        g_hash_table_insert(lookout->by_job, g_steal_pointer(&job), of_job);
    }
    g_array_append_val(of_job, watched);
}

lookout_t *lookout_new(store_t *store, int64_t now_ms)
{
    lookout_t *lookout = g_new(lookout_t, 1);

    *lookout = (lookout_t){
        .now_ms = now_ms,
        .heard = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .by_job = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
    };
    agents_visit(store, add_agent, lookout);
    stored_series_read_open(store, now_ms - DAY * 1000, add_series, lookout);
    return lookout;
}

void lookout_free(lookout_t *lookout)
{
    if (!lookout)
        return;
    g_hash_table_unref(lookout->heard);
    g_hash_table_unref(lookout->by_job);
    g_free(lookout);
}

struct idleness lookout_judge(const lookout_t *lookout, const struct run *run)
{
    const struct node_id id = node_id_of(run);
    g_autofree char *key = key_of_job(run->cluster, run->scheduler, id.job, id.task);

    return idleness_of_run(run, g_hash_table_lookup(lookout->by_job, key), lookout->now_ms);
}
