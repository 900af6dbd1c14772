#include "model/idleness.h"

#include "base/host_name.h"
#include "base/hostlist.h"
#include "model/job_series_match.h"

#define CLOCK_LEAD_MS 5000
#define OLDEST_SAMPLE_MS (5 * MINUTE * 1000) /* however seldom the agent samples */
#define FEWEST_INTERVALS 5                   /* a sample sees only a moment of a GPU's work */

static bool is_recent(int64_t age_ms, int64_t interval_ms)
{
    return age_ms >= -CLOCK_LEAD_MS && age_ms <= OLDEST_SAMPLE_MS && is_unbroken(age_ms, interval_ms);
}

/* The last sample of a dead agent whose clock was ahead looks recent for a while, so both times must be. */
static bool is_fresh(const struct watched_series *watched, int64_t now_ms)
{
    const job_series_t *series = watched->series;

    return is_recent(now_ms - series->last_ms, series->interval_ms) && is_known(watched->heard) &&
           is_recent(now_ms - (watched->heard + 1) * 1000, series->interval_ms);
}

/* Returns the short names of the run's nodes as a set, which is empty if its scheduler does not give them. */
static GHashTable *nodes_of(const struct run *run)
{
    g_autoptr(GPtrArray) hosts = run->hosts ? hostlist_expand(run->hosts) : NULL;
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; hosts && i < hosts->len; i++)
        g_hash_table_add(names, host_short_name(hosts->pdata[i]));
    return names;
}

/* The queues of PBS and LSF give only the number of a job's nodes. */
static bool has_nameless_nodes(const struct run *run)
{
    return !run->hosts && run->scheduler != SCHEDULER_SLURM;
}

/* Grid Engine's queue gives no run time, so there a suspension that is over cannot be told. */
static int64_t run_time_so_far(const struct run *run)
{
    return run->scheduler == SCHEDULER_GRID_ENGINE ? MAX(run->seen - run->start, 0) * 1000 : run->elapsed;
}

static void add_node(struct idleness *idleness, const job_series_t *series)
{
    idleness->sampled_ms = MIN(idleness->sampled_ms, series->last_ms);
    for (enum idle_part part = 0; part < IDLE_PARTS; part++) {
        const int64_t since_ms = series->idle.since_ms[part];
        /* A job may have GPUs on only some of its nodes. That all are seen is checked by their sum. */
        if (part == IDLE_GPUS && series->max_gpus == 0 && series->latest[METRIC_GPU] == 0)
            continue;
        bool is_idle =
            is_known(since_ms) && series->last_ms - since_ms >= FEWEST_INTERVALS * series->interval_ms;
        idleness->idle_ms[part] = MIN(idleness->idle_ms[part], is_idle ? series->last_ms - since_ms : 0);
        idleness->mark_ms[part] = MAX(idleness->mark_ms[part], since_ms);
    }
}

static enum idle_doubt add_nodes(struct idleness *idleness, const struct run *run, const GArray *watched,
                                 int64_t now_ms)
{
    g_autoptr(GHashTable) unseen = nodes_of(run);
    int64_t nodes = 0, gpus = 0;

    if (run->nodes <= 0 || !is_known(run->seen) || !is_known(run_time_so_far(run)))
        return DOUBT_UNDESCRIBED;
    if (g_hash_table_size(unseen) < run->nodes && !has_nameless_nodes(run))
        return DOUBT_UNDESCRIBED;
    for (size_t i = 0; watched && i < watched->len; i++) {
        const struct watched_series *each = &g_array_index(watched, struct watched_series, i);
        const job_series_t *series = each->series;
        /* A node that died has left open the series of an earlier attempt, or of another job with this id. */
        if (series->scheduler != run->scheduler || !job_series_has_owner_of(series, run) ||
            series->last_ms < run->start * 1000)
            continue;
        if (!is_fresh(each, now_ms))
            return DOUBT_OLD_SAMPLES;
        g_autofree char *name = host_short_name(series->host);
        /* Work on a node that is not the run's still counts, but its GPUs are not those that were given. */
        if (g_hash_table_remove(unseen, name) || has_nameless_nodes(run)) {
            nodes++;
            gpus += is_known(series->idle.gpus) ? series->idle.gpus : series->max_gpus;
        }
        add_node(idleness, series);
    }
    if (g_hash_table_size(unseen) > 0 || nodes < run->nodes)
        return DOUBT_NO_SAMPLES;
    return gpus < run->gpus ? DOUBT_UNSEEN_GPUS : DOUBT_NONE;
}

struct idleness idleness_of_run(const struct run *run, const GArray *watched, int64_t now_ms)
{
    struct idleness idleness = { .idle_ms = { INT64_MAX, INT64_MAX },
                                 .mark_ms = { UNKNOWN, UNKNOWN },
                                 .sampled_ms = INT64_MAX };

    if (run->state != STATE_RUNNING)
        idleness.doubt = DOUBT_SUSPENDED;
    else if (run->id_form == ID_COMPONENT)
        idleness.doubt = DOUBT_COMPONENT;
    else
        idleness.doubt = add_nodes(&idleness, run, watched, now_ms);
    const int64_t run_ms = run_time_so_far(run);
    if (is_known(run_ms))
        idleness.suspended_ms = MAX((run->seen - run->start) * 1000 - run_ms, 0);
    /*
     * Nothing tells when the job was suspended, so all of that time is taken to lie in the idle stretch. A
     * series may also have gone on from an earlier attempt, which the run time cuts off.
     */
    for (enum idle_part part = 0; part < IDLE_PARTS; part++) {
        int64_t *idle_ms = &idleness.idle_ms[part];
        if (idleness.doubt || *idle_ms == INT64_MAX || (part == IDLE_GPUS && run->gpus <= 0))
            *idle_ms = UNKNOWN;
        else
            *idle_ms = CLAMP(*idle_ms - idleness.suspended_ms, 0, run_ms);
    }
    return idleness;
}

const char *idle_doubt_text(enum idle_doubt doubt)
{
    static const char *const texts[] = {
        [DOUBT_SUSPENDED] = "it is suspended",
        [DOUBT_COMPONENT] = "it is a part of a heterogeneous job",
        [DOUBT_UNDESCRIBED] = "the scheduler does not give all its nodes, or its run time",
        [DOUBT_NO_SAMPLES] = "a node has no samples of it",
        [DOUBT_OLD_SAMPLES] = "a node's agent is down or behind, or its clock is wrong",
        [DOUBT_UNSEEN_GPUS] = "not all of its GPUs are seen",
    };

    return texts[doubt];
}
