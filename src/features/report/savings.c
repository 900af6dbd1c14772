#include "features/report/savings.h"

#include "features/bank/price.h"
#include "model/job_id.h"
#include "store/rates.h"
#include "store/runs.h"

#include <inttypes.h>

/* A job whose run is being looked for. */
struct sought {
    struct saving *saving;
    bool has_idle_gpus;
};

struct search {
    const GArray *rates;
    const node_use_t *nodes;
    struct span ended;
    GHashTable *sought; /* struct sought, by key_of() */
};

static void saving_clear(void *saving)
{
    g_free(((struct saving *)saving)->request.lines);
}

/* The end tells a job's last attempt from the others. The caller frees the key. */
static char *key_of(int64_t job, int64_t task, int64_t end, const char *cluster, const char *user)
{
    return g_strdup_printf("%" PRId64 " %" PRId64 " %" PRId64 " %s\n%s", job, task, end, cluster, user);
}

static void seek(GHashTable *sought, struct saving *saving, const struct job *job, bool has_idle_gpus)
{
    struct job_id id;

    if (!job->cluster || !job->user || !job_id_parse(job->id, DOT_IS_STEP, &id))
        return;
    struct sought *added = g_new(struct sought, 1);
    *added = (struct sought){ saving, has_idle_gpus };
    g_hash_table_insert(sought, key_of(id.job, id.task, job->end, job->cluster, job->user), added);
}

static void seek_group(GHashTable *sought, struct saving *saving)
{
    const GPtrArray *jobs = saving->group->like.jobs;
    const struct advice *on_idle = advice_find(saving->group->advice, "idle_gpus");

    for (size_t i = 0; i < jobs->len; i++)
        seek(sought, saving, job_at(jobs, i), false);
    for (size_t i = 0; on_idle && i < on_idle->jobs->len; i++)
        seek(sought, saving, job_at(on_idle->jobs, i), true);
}

static const struct advice *advice_on_cores(const struct job_group *group)
{
    const struct advice *advice = advice_find(group->advice, "serial");

    return advice ? advice : advice_find(group->advice, "idle_cores");
}

/* Gives the run the size that the group's lines ask for. `type` is the smaller GPU's in lower case, or NULL.
 */
static void follow_lines(struct run *run, const struct saving *saving, const char *type,
                         const node_use_t *nodes)
{
    const struct advice *on_cores = advice_on_cores(saving->group);
    const struct advice *on_gpus = advice_find(saving->group->advice, "smaller_gpu");

    if (!saving->request.lines)
        return;
    if (on_cores && on_cores->directive)
        run->cores = node_use_cores_given(nodes, run, saving->request.cores);
    if (saving->request.names_memory && is_known(run->memory))
        run->memory = quantity_times(saving->request.node_bytes, MAX(run->nodes, 1));
    if (on_gpus && on_gpus->directive) {
        run->gpu_types = type;
        if (on_gpus->partition)
            run->partition = on_gpus->partition;
    }
}

static int64_t price_of(const GArray *rates, const struct run *run)
{
    return price_at_start(rates, run, run_span(run).from, run_time(run));
}

/* Slurm works its billing out when a job starts, so that of another request is not known. */
static bool pays_for_billing(const GArray *rates, struct run run)
{
    run.billing = 0;
    const int64_t without = price_of(rates, &run);
    run.billing = MILLION;
    return price_of(rates, &run) != without;
}

/* Returns the largest part of its cores or its GPUs that the run would give up. */
static double part_given_up(const struct run *run, const struct run *advised)
{
    if (run->gpus > 0 && advised->gpus == 0)
        return 1;
    return run->cores > 0 ? 1 - (double)advised->cores / (double)run->cores : 0;
}

static void count_run(const struct search *search, const struct run *run, const struct sought *sought)
{
    const GArray *rates = search->rates;
    struct saving *saving = sought->saving;
    const struct advice *on_cores = advice_on_cores(saving->group);
    const struct advice *on_gpus = advice_find(saving->group->advice, "smaller_gpu");
    g_autofree char *type = on_gpus ? g_ascii_strdown(on_gpus->gpu_type, -1) : NULL;
    const int64_t cost = price_of(rates, run);
    struct run advised = *run;

    if (is_known(run->cost) && run->cost != cost)
        return;
    follow_lines(&advised, saving, type, search->nodes);
    if (sought->has_idle_gpus) {
        advised.gpus = 0;
        advised.gpu_types = "";
    }
    int64_t weight = cost - price_of(rates, &advised);
    if (pays_for_billing(rates, *run) || pays_for_billing(rates, advised)) {
        saving->pays_for_billing = true;
        weight = (int64_t)((double)cost * part_given_up(run, &advised));
    }
    /* Like jobs are taken to have one script, so what one of them shows holds for all. */
    if (node_use_had_part(search->nodes, run) && node_use_gives_parts(search->nodes, &advised))
        saving->may_get_whole_nodes = false;
    /* No line can say how few cores a job on several nodes should ask for, but it left over half of them
     * idle. */
    const int64_t least_weight = on_cores && !on_cores->directive ? cost / 2 : weight;
    saving->jobs++;
    saving->cost = MIN(saving->cost + cost, LARGEST_AMOUNT);
    saving->weight = CLAMP(saving->weight + MAX(weight, least_weight), -LARGEST_AMOUNT, LARGEST_AMOUNT);
    saving->saved = CLAMP(saving->saved + weight, -LARGEST_AMOUNT, LARGEST_AMOUNT);
}

static void visit_run(const struct stored_run *stored, void *data)
{
    const struct search *search = data;
    const struct run *run = &stored->run;

    if (!run_has_ended(run) || run->end < search->ended.from || run->end >= search->ended.until ||
        run_is_part(run) || is_known(run->priced_gpus) || !run->cluster || !run->user)
        return;
    g_autofree char *key = key_of(run->job, run->task, run->end, run->cluster, run->user);
    const struct sought *sought = g_hash_table_lookup(search->sought, key);
    if (sought)
        count_run(search, run, sought);
}

GArray *savings_of(store_t *store, const GPtrArray *groups, struct span ended, const node_use_t *nodes)
{
    g_autoptr(GArray) rates = rates_read(store);
    g_autoptr(GHashTable) sought = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    GArray *savings = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct saving)), groups->len);

    g_array_set_clear_func(savings, saving_clear);
    for (size_t i = 0; i < groups->len; i++) {
        struct saving *saving = &g_array_index(savings, struct saving, i);
        saving->group = groups->pdata[i];
        saving->may_get_whole_nodes = true;
        saving->request = job_group_request(saving->group);
        if (saving->group->advice->len > 0)
            seek_group(sought, saving);
    }
    runs_read(store, &(struct run_query){ ended, .job = UNKNOWN }, visit_run,
              &(struct search){ rates, nodes, ended, sought });
    return savings;
}
