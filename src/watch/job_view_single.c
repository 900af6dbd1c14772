/* Fills in the view of one job: from its nodes where they answered, and else from the scheduler. */
#include "watch/job_view.h"

#include "base/hostlist.h"
#include "features/report/ended_advice.h"
#include "features/report/running_advice.h"
#include "store/commands.h"
#include "watch/agent_series.h"
#include "watch/gpu_fit.h"

#include <inttypes.h>
#include <math.h>

#define STRAY_MILLICORES 250
#define MAX_PROBLEM_NOTES 3

static int64_t elapsed_at(const struct job *job, int64_t time_ms)
{
    if (job_is(job, JOB_RUNNING) && is_known(job->elapsed_ms))
        return MAX(0, job->elapsed_ms + time_ms - job->as_of_ms);
    return job->elapsed_ms;
}

/*
 * Returns the mean since the job's start, or UNKNOWN if the counters began much later. They can, since Slurm
 * drops a node's cgroup between steps, and /proc forgets processes.
 */
static int64_t mean_millicores(const struct sample *sample, int64_t elapsed_ms)
{
    if (!is_known(sample->cpu_ms) || sample->oldest_ms <= 0 || !is_known(elapsed_ms) ||
        sample->oldest_ms + MAX(elapsed_ms / 20, 2000) < elapsed_ms)
        return UNKNOWN;
    return sample->cpu_ms * MILLI / MAX(sample->oldest_ms, elapsed_ms);
}

/*
 * Returns the mean by the agent's samples if they cover half the job. They include steps that have come and
 * gone.
 */
static int64_t mean_from_agent(const struct node_timeline *timeline, int64_t elapsed_ms)
{
    if (!timeline->from_agent || timeline->millicores.weight < (double)elapsed_ms / 2)
        return UNKNOWN;
    return mean_of(timeline->millicores);
}

static void add_nodes(job_view_t *view, const struct frame *frame)
{
    const struct job *job = view->job;
    bool shares_nodes = job->nodes < (int64_t)job->allocations->len;

    for (size_t i = 0; i < job->allocations->len; i++) {
        const struct allocation *allocation = job_allocation(job, i);
        const struct sample *sample = frame ? frame->samples->pdata[i] : view->no_sample;
        struct node_view node = {
            .index = i,
            .name = allocation->node,
            .allocation = allocation,
            .sample = sample,
            .timeline = &view->timeline->nodes[i],
            .mem_limit_bytes = allocation->mem_bytes > 0 ? allocation->mem_bytes : sample->mem_limit_bytes,
            .mean_millicores = mean_millicores(sample, view->elapsed_ms),
            .physical_cores = sample->cpus == allocation->cores ? sample->physical_cores : UNKNOWN,
        };
        if (!is_known(node.mean_millicores))
            node.mean_millicores = mean_from_agent(node.timeline, view->elapsed_ms);
        if (shares_nodes && is_known(allocation->component))
            node.name = job_view_text(view, "%s+%" PRId64, allocation->node, allocation->component);
        if (sample->source)
            view->answered++;
        g_array_append_val(view->nodes, node);
    }
}

static double share_of(const struct node_view *node, enum metric metric)
{
    if (metric == METRIC_CORES)
        return fraction_of(node->sample->millicores, quantity_times(node->allocation->cores, MILLI));
    if (metric == METRIC_MEMORY)
        return fraction_of(node->sample->mem_bytes, node->mem_limit_bytes);
    return fraction_of(sample_gpu_permille(node->sample), MILLI);
}

/*
 * Sets each node's deviation. It moves in coarse steps, so that noise does not reshuffle the nodes at every
 * sample.
 */
static void find_outliers(job_view_t *view)
{
    static const enum metric metrics[] = { METRIC_CORES, METRIC_MEMORY, METRIC_GPU };
    struct node_view *nodes = (struct node_view *)view->nodes->data;
    g_autofree double *shares = g_new(double, view->nodes->len);

    for (size_t m = 0; m < G_N_ELEMENTS(metrics); m++) {
        for (size_t i = 0; i < view->nodes->len; i++)
            shares[i] = share_of(&nodes[i], metrics[m]);
        double median = spread_of(shares, view->nodes->len).median;
        for (size_t i = 0; i < view->nodes->len; i++) {
            double distance = floor(fabs(share_of(&nodes[i], metrics[m]) - median) * 10);
            nodes[i].deviation = nodes[i].sample->source ? fmax(nodes[i].deviation, distance) : INFINITY;
        }
    }
}

/* Sums over the nodes that answered. Each is unknown unless all of those know it. */
struct totals {
    int64_t cores, physical_cores, millicores, mean_millicores;
    int64_t mem_bytes, mem_limit_bytes, cache_bytes;
    int64_t gpus, gpu_permille, gpu_mem_bytes;
};

static void add_if_known(int64_t *sum, int64_t part)
{
    *sum = is_known(*sum) && is_known(part) ? quantity_plus(*sum, part) : UNKNOWN;
}

static struct totals total_of(const job_view_t *view)
{
    struct totals totals = { 0 };

    for (size_t i = 0; i < view->nodes->len; i++) {
        const struct node_view *node = job_view_node(view, i);
        if (!node->sample->source)
            continue;
        add_if_known(&totals.cores, node->allocation->cores);
        add_if_known(&totals.physical_cores, node->physical_cores);
        add_if_known(&totals.millicores, node->sample->millicores);
        add_if_known(&totals.mean_millicores, node->mean_millicores);
        add_if_known(&totals.mem_bytes, node->sample->mem_bytes);
        add_if_known(&totals.mem_limit_bytes, node->mem_limit_bytes);
        add_if_known(&totals.cache_bytes, node->sample->cache_bytes);
        for (size_t g = 0; g < node->sample->gpus->len; g++) {
            const struct gpu_sample *gpu = node->sample->gpus->pdata[g];
            totals.gpus++;
            add_if_known(&totals.gpu_permille, gpu->util_permille);
            add_if_known(&totals.gpu_mem_bytes, gpu->mem_bytes);
        }
    }
    if (!is_known(totals.mem_limit_bytes) && view->answered == view->nodes->len)
        totals.mem_limit_bytes = view->job->mem_bytes;
    if (!is_known(totals.cores) && view->answered == view->nodes->len)
        totals.cores = view->job->cores;
    return totals;
}

static void add_cores_gauge(job_view_t *view, int64_t millicores, int64_t cores, const char *remark)
{
    if (!is_known(millicores))
        return;
    const char *of_cores = cores > 0 ? job_view_text(view, " of %" PRId64, cores) : "";
    job_view_add_gauge(view, "Cores", fraction_of(millicores, quantity_times(cores, MILLI)),
                       job_view_text(view, "%.1f%s%s", (double)millicores / MILLI, of_cores, remark));
}

static void add_amount_gauge(job_view_t *view, const char *label, void (*append)(GString *, int64_t),
                             int64_t used, int64_t limit, const char *remark)
{
    if (!is_known(used))
        return;
    const char *text = job_view_amount(view, append, used);
    if (limit > 0)
        text = job_view_text(view, "%s of %s", text, job_view_amount(view, append, limit));
    job_view_add_gauge(view, label, fraction_of(used, limit), job_view_text(view, "%s%s", text, remark));
}

/* Returns the job's mean by the scheduler's own figures, or UNKNOWN. */
static int64_t scheduler_millicores(const struct job *job)
{
    const int64_t measured_ms = job_measured_ms(job);

    return is_known(job->cpu_ms) && measured_ms > 0 ? job->cpu_ms * MILLI / measured_ms : UNKNOWN;
}

static bool is_ended_with_agent_series(const job_view_t *view)
{
    return view->timeline->has_agent_series && job_has_ended(view->job);
}

static void add_measured_gauges(job_view_t *view)
{
    struct totals totals = total_of(view);
    g_autoptr(GString) remark = g_string_new(NULL);

    if (totals.physical_cores > 0 && totals.physical_cores < totals.cores)
        g_string_append_printf(remark, " threads (%" PRId64 " physical cores)", totals.physical_cores);
    if (is_ended_with_agent_series(view))
        g_string_append(remark, " on average");
    else if (is_known(totals.mean_millicores))
        g_string_append_printf(remark, ", %.1f since start", (double)totals.mean_millicores / MILLI);
    if (view->answered < view->nodes->len)
        g_string_append_printf(remark, " (%zu/%u nodes)", view->answered, view->nodes->len);
    /* Agents miss a job's last moments, so the scheduler's figure of an ended job is the better one. */
    if (is_ended_with_agent_series(view) && is_known(scheduler_millicores(view->job)))
        add_cores_gauge(view, scheduler_millicores(view->job), view->job->cores, " on average");
    else
        add_cores_gauge(view, totals.millicores, totals.cores, remark->str);

    g_string_truncate(remark, 0);
    if (totals.cache_bytes >= MIB)
        g_string_printf(remark, ", plus %s of cache", job_view_amount(view, append_size, totals.cache_bytes));
    add_amount_gauge(view, "Memory", append_size, totals.mem_bytes, totals.mem_limit_bytes, remark->str);

    if (totals.gpus == 0 || !is_known(totals.gpu_permille))
        return;
    const char *text =
        job_view_text(view, "%.1f of %" PRId64 " busy", (double)totals.gpu_permille / MILLI, totals.gpus);
    if (is_known(totals.gpu_mem_bytes))
        text = job_view_text(view, "%s, holding %s", text,
                             job_view_amount(view, append_size, totals.gpu_mem_bytes));
    job_view_add_gauge(view, "GPUs", fraction_of(totals.gpu_permille, totals.gpus * MILLI), text);
}

/*
 * Returns the highest of the node's long means and its present load, or UNKNOWN if no mean is long enough to
 * advise on.
 */
static int64_t sustained_millicores(const struct node_view *node)
{
    const struct sample *sample = node->sample;
    int64_t sustained = UNKNOWN;

    if (sample->oldest_ms >= ADVICE_AFTER_MS * 9 / 10 && is_known(sample->cpu_ms))
        sustained = sample->cpu_ms * MILLI / sample->oldest_ms;
    if (node->timeline->millicores.weight >= ADVICE_AFTER_MS)
        sustained = MAX(sustained, mean_of(node->timeline->millicores));
    return is_known(sustained) && sample->source ? MAX(sustained, sample->millicores) : UNKNOWN;
}

static bool was_ever_used(const struct node_view *node, const struct gpu_sample *gpu)
{
    /* A GPU with no name may be any of those that had one while they were in use. */
    if (!gpu->uuid)
        return g_hash_table_size(node->timeline->gpus) >= node->sample->gpus->len;
    const struct gpu_totals *totals = g_hash_table_lookup(node->timeline->gpus, gpu->uuid);
    return gpu->util_permille > 0 || (totals && (totals->max_processes > 0 || totals->permille.sum > 0));
}

static struct node_evidence evidence_of(job_view_t *view, const struct node_view *node)
{
    const struct sample *sample = node->sample;
    const struct node_timeline *timeline = node->timeline;
    g_autoptr(GString) idle_names = g_string_new(NULL);
    bool peak_covers_job =
        is_known(node->mean_millicores) || timeline->millicores.weight >= 0.9 * (double)view->elapsed_ms;
    int64_t idle = 0;

    for (size_t i = 0; i < sample->gpus->len; i++) {
        const struct gpu_sample *gpu = sample->gpus->pdata[i];
        if (gpu->processes != 0 || was_ever_used(node, gpu))
            continue;
        g_string_append_printf(idle_names, "%s%.12s", idle > 0 ? ", " : "", gpu->uuid ? gpu->uuid : "one");
        idle++;
    }
    return (struct node_evidence){
        .name = node->name,
        .cores = node->allocation->cores,
        .physical_cores = node->physical_cores,
        .millicores = sustained_millicores(node),
        .processes = sample->source ? timeline->max_processes : UNKNOWN,
        .stray_millicores = sample->stray_millicores,
        .mem_bytes = timeline->mem_peak_bytes,
        .mem_limit_bytes = node->mem_limit_bytes,
        .oom_kills = sample->oom_kills,
        .mem_ceiling_bytes = peak_covers_job ? sample->charged_peak_bytes : UNKNOWN,
        .gpus = MAX(node->allocation->gpus, (int64_t)sample->gpus->len),
        .idle_gpus = idle,
        .idle_gpu_names = job_view_text(view, "%s", idle_names->str),
    };
}

/* Of a job that agents followed to its end, keeps only the advice that the scheduler cannot give. */
static void drop_what_scheduler_judges(job_view_t *view)
{
    for (size_t i = view->advice->len; i-- > 0;) {
        const char *kind = ((const struct advice *)view->advice->pdata[i])->kind;
        bool is_of_cores = g_str_equal(kind, "serial") || g_str_equal(kind, "idle_cores");
        if (g_str_equal(kind, "idle") || (is_of_cores && is_known(view->job->cpu_ms)) ||
            (g_str_equal(kind, "spare_memory") && is_known(view->job->mem_used_bytes)))
            g_ptr_array_remove_index(view->advice, i);
    }
}

/*
 * Advises from the nodes' figures, and then from the scheduler's. Where nodes were probed, the scheduler adds
 * only advice on time and on why the job was killed.
 */
static void add_advice(job_view_t *view)
{
    size_t count = view->answered ? view->nodes->len : 0;
    g_autofree struct node_evidence *evidence = g_new(struct node_evidence, count);
    struct job judged = *view->job;

    for (size_t i = 0; i < count; i++) {
        evidence[i] = evidence_of(view, job_view_node(view, i));
        /* The samples may have caught a peak that the scheduler missed. */
        judged.mem_ceiling_bytes = MAX(judged.mem_ceiling_bytes, evidence[i].mem_bytes);
    }
    view->advice = advise_running(view->job, view->elapsed_ms, evidence, count);
    if (is_ended_with_agent_series(view))
        drop_what_scheduler_judges(view);
    g_autoptr(GPtrArray) after = advise_one_ended(&judged);
    for (size_t i = 0; i < after->len; i++) {
        struct advice *advice = after->pdata[i];
        bool needs_no_nodes =
            g_strv_contains((const char *[]){ "spare_time", "timeout", "out_of_memory", NULL }, advice->kind);
        if ((count == 0 || needs_no_nodes || is_ended_with_agent_series(view)) &&
            !advice_find(view->advice, advice->kind)) {
            struct advice *kept = g_new(struct advice, 1);
            *kept = *advice;
            kept->jobs = NULL;
            advice->text = advice->directive = NULL;
            g_ptr_array_add(view->advice, kept);
        }
    }
}

static void add_gpu_advice(job_view_t *view)
{
    if (!view->timeline->gpu_offers)
        return;
    struct gpu_case judged = gpu_fit_case(view->timeline);
    advise_on_gpu_type(view->advice, &judged, view->timeline->gpu_offers);
    gpu_need_clear(&judged.need);
}

/* Adds one note for each set of nodes whose samples have the same text in the field at `offset`. */
static void note_problems(job_view_t *view, size_t offset, const char *prefix)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t first = 0; first < view->nodes->len && g_hash_table_size(seen) < MAX_PROBLEM_NOTES; first++) {
        char *problem = G_STRUCT_MEMBER(char *, job_view_node(view, first)->sample, offset);
        if (!problem || !g_hash_table_add(seen, problem))
            continue;
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        for (size_t i = first; i < view->nodes->len; i++)
            if (g_strcmp0(G_STRUCT_MEMBER(char *, job_view_node(view, i)->sample, offset), problem) == 0)
                g_ptr_array_add(names, (void *)job_view_node(view, i)->name);
        g_autofree char *list = hostlist_fold(names);
        job_view_add_note(view, "%s %s: %s", prefix, list, problem);
    }
}

static void note_strays(job_view_t *view)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (size_t i = 0; i < view->nodes->len; i++) {
        const struct sample *sample = job_view_node(view, i)->sample;
        if (sample->stray_millicores >= STRAY_MILLICORES && sample->stray_millicores > sample->millicores)
            g_ptr_array_add(names, (void *)job_view_node(view, i)->name);
    }
    g_autofree char *list = hostlist_fold(names);
    if (names->len > 0)
        job_view_add_note(view,
                          "On %s, processes of yours that belong to no job are busy, and are not counted. "
                          "Ranks started by plain ssh look like that.",
                          list);
}

static void note_agent_fallbacks(job_view_t *view)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    if (view->timeline->is_replay)
        return;
    for (size_t i = 0; i < view->nodes->len; i++)
        if (g_strcmp0(job_view_node(view, i)->sample->route, AGENT_ROUTE) == 0)
            g_ptr_array_add(names, (void *)job_view_node(view, i)->name);
    g_autofree char *list = hostlist_fold(names);
    if (names->len > 0)
        job_view_add_note(view, "No probe answers on %s, so the figures there are the agent's last.", list);
}

static void add_notes(job_view_t *view, const struct frame *frame, const zone_t *zone)
{
    const struct job *job = view->job;
    g_autoptr(GString) time = g_string_new(NULL);

    if (job_is(job, JOB_PENDING)) {
        job_view_add_note(view, "Why it waits: %s",
                          job->reason ? job->reason : "the scheduler gives no reason yet");
        if (job->start > 0) {
            zone_append_time(zone, time, job->start, false);
            job_view_add_note(view, "It is expected to start at %s.", time->str);
        }
    } else if (frame && view->answered == 0) {
        job_view_add_note(view,
                          "No node could be reached, so this is only what the scheduler knows; `corehour "
                          "doctor` may tell why.");
    } else if (frame && (view->timeline->is_replay || job_has_ended(job))) {
        const char *what = "This is a recording";
        if (job_has_ended(job))
            what = "The job has ended";
        else if (view->timeline->has_agent_series)
            what = "It is shown as the agents last saw it";
        zone_append_time(zone, time, frame->time_ms / 1000, false);
        if (timeline_is_summed_up(view->timeline))
            job_view_add_note(view, "%s; these are averages and memory peaks, as sampled until %s.", what,
                              time->str);
        else
            job_view_add_note(view, "%s; this is its sample of %s.", what, time->str);
    } else if (job_has_ended(job) && job->elapsed_ms > 0 && g_strcmp0(job->cluster, COMMANDS_CLUSTER) != 0) {
        job_view_add_note(view,
                          is_known(job->cpu_ms)
                              ? "These are the scheduler's figures; its memory peak is only a rough one."
                              : "The scheduler has kept no figures of what it used.");
    }
    if (view->answered > 0 && view->answered < view->nodes->len)
        job_view_add_note(view, "The totals are of the %zu of %u nodes that answered.", view->answered,
                          view->nodes->len);
    note_problems(view, offsetof(struct sample, problem), "No figures from");
    note_problems(view, offsetof(struct sample, gpu_problem), "No GPU figures from");
    note_strays(view);
    note_agent_fallbacks(view);
    if (view->answered > 0 && !frame_has_processes(frame))
        job_view_add_note(view, "No process of the job was found on any node.");
    if (view->answered > 0 && job_is(job, JOB_RUNNING) && view->elapsed_ms < ADVICE_AFTER_MS)
        job_view_add_note(view, "Advice comes once the job has run for a minute.");
}

static const char *title_of(job_view_t *view, const struct job *job)
{
    const char *title =
        job_view_text(view, "Job %s (%s) of %s: %s", job->id, job->name ? job->name : "no name",
                      job->user ? job->user : "an unknown user", job->state);

    if (job->node_list)
        title = job_view_text(view, "%s on %s", title, job->node_list);
    if (job->reason && job_has_ended(job))
        title = job_view_text(view, "%s, %s", title, job->reason);
    return title;
}

job_view_t *job_view_of_job(const timeline_t *timeline, const zone_t *zone)
{
    const struct job *job = timeline->job;
    job_view_t *view = job_view_new(job);
    struct frame *frame = timeline_frame(timeline);
    view->frame = frame;
    view->timeline = timeline;
    view->time_ms = frame ? frame->time_ms : job->as_of_ms;
    view->elapsed_ms = elapsed_at(job, view->time_ms);
    view->title = title_of(view, job);
    if (frame || !job_has_ended(job))
        add_nodes(view, frame);
    find_outliers(view);
    if (view->answered > 0) {
        add_measured_gauges(view);
    } else {
        add_cores_gauge(view, scheduler_millicores(job), job->cores, " on average");
        add_amount_gauge(view, "Memory", append_size, job->mem_used_bytes, job->mem_bytes,
                         job_has_ended(job) ? " at its peak" : "");
    }
    add_amount_gauge(view, "Time", append_duration,
                     is_known(view->elapsed_ms) ? view->elapsed_ms / 1000 * 1000 : UNKNOWN, job->limit_ms,
                     "");
    if (job_is(job, JOB_PENDING) && is_known(job->submit))
        add_amount_gauge(view, "Waited", append_duration, MAX(0, view->time_ms / 1000 - job->submit) * 1000,
                         UNKNOWN, "");
    add_advice(view);
    add_gpu_advice(view);
    add_notes(view, frame, zone);
    return view;
}
